tercet_add_module(tercet_core)
target_include_directories(tercet_core PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(tercet_core PUBLIC ${tercet_fmt})
