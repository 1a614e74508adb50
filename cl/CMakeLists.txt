tercet_add_module(tercet_cl)
target_link_libraries(tercet_cl PUBLIC tercet_core PRIVATE ${CMAKE_DL_LIBS})
