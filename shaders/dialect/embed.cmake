# cmake -DROOT=<shaders folder> -DOUTPUT=<file.cpp> -P embed.cmake
# Writes the definition of shader_files(), which holds the text of every *.shader under ROOT.
file(GLOB_RECURSE paths RELATIVE ${ROOT} ${ROOT}/*.shader)
set(entries "")
foreach(path ${paths})
  file(READ ${ROOT}/${path} text)
  string(APPEND entries "{\"${path}\", R\"tercet(${text})tercet\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"shaders/dialect/shader_source.hpp\"
namespace tercet::shaders {
std::span<const ShaderFile> shader_files() {
  static constexpr ShaderFile kFiles[] = {\n${entries}};
  return kFiles;
}
}\n")
