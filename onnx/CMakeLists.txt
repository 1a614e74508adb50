find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)

tercet_add_module(tercet_onnx)
target_include_directories(tercet_onnx SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
target_link_libraries(tercet_onnx PUBLIC tercet_core PRIVATE tercet_composites)
