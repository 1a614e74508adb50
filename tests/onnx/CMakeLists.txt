set(TERCET_ONNX_TEST_DATA /usr/share/libonnx-testdata/data CACHE PATH
    "ONNX's back-end test data, as Debian's libonnx-testdata installs it")

tercet_add_tests(tercet_conformance)
target_compile_definitions(tercet_onnx_tests PRIVATE TERCET_ONNX_TEST_DATA="${TERCET_ONNX_TEST_DATA}"
                           TERCET_ROOT="${PROJECT_SOURCE_DIR}")
target_include_directories(tercet_onnx_tests PRIVATE $<TARGET_PROPERTY:tercet_onnx,INTERFACE_INCLUDE_DIRECTORIES>)
