add_subdirectory(sweep)

add_library(tercet_bridge MODULE bridge.cpp tensor_bridge.cpp)
tercet_configure_target(tercet_bridge)
target_link_libraries(tercet_bridge PRIVATE tercet)

add_executable(tercet_bandwidth bandwidth.cpp)
tercet_configure_target(tercet_bandwidth)
target_link_libraries(tercet_bandwidth PRIVATE tercet fmt::fmt)

add_executable(tercet_scheduler_costs scheduler.cpp)
tercet_configure_target(tercet_scheduler_costs)
target_link_libraries(tercet_scheduler_costs PRIVATE tercet_conformance)
