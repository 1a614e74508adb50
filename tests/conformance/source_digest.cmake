# Writes OUTPUT, a C++ file that holds a digest of the contents of FILES.
set(hashes "")
foreach(file ${FILES})
  file(SHA256 ${file} hash)
  string(APPEND hashes ${hash})
endforeach()
string(SHA256 digest "${hashes}")
file(WRITE ${OUTPUT}
  "namespace tercet::conformance {\nconst char* source_digest() { return \"${digest}\"; }\n}\n")
