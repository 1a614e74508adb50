tercet_add_tests()
add_dependencies(tercet_cli_tests tercet_cli)
target_compile_definitions(tercet_cli_tests PRIVATE TERCET_PROGRAM="$<TARGET_FILE:tercet_cli>")

add_test(NAME quickstart COMMAND tercet_quickstart)
