find_package(CLI11 CONFIG REQUIRED)

# Apart from the program, so that the tests can run small sweeps.
add_library(tercet_sweeping STATIC hard_inputs.cpp reference_values.cpp sweep.cpp tally.cpp)
tercet_configure_target(tercet_sweeping)
tercet_expose_folder(tercet_sweeping)
target_link_libraries(tercet_sweeping PUBLIC tercet_conformance Threads::Threads)

add_executable(tercet_sweep main.cpp)
tercet_configure_target(tercet_sweep)
target_link_libraries(tercet_sweep PRIVATE tercet_sweeping CLI11::CLI11)
target_compile_options(tercet_sweep PRIVATE -O0)  # It only parses options, and CLI11 is slow to optimise.
