# Only the aarch64 build's is run. Other builds have it for the linters.
add_executable(tercet_neon_server main.cpp)
tercet_configure_target(tercet_neon_server)
target_compile_options(tercet_neon_server PRIVATE ${TERCET_TEST_OPTIMISATION})
target_link_libraries(tercet_neon_server PRIVATE tercet_test_support tercet_conformance tercet_scheduler)
