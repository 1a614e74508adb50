# tests/python/test_provider.py runs it.
if(TERCET_PROVIDER)
  add_executable(tercet_provider_user user.cpp)
  tercet_configure_target(tercet_provider_user)
  target_include_directories(tercet_provider_user SYSTEM PRIVATE ${ONNXRUNTIME_INCLUDE_DIR})
  target_compile_definitions(tercet_provider_user PRIVATE ORT_API_MANUAL_INIT)
  target_link_libraries(tercet_provider_user PRIVATE ${CMAKE_DL_LIBS})
endif()
