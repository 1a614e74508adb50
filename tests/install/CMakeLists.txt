# The quickest of the routes that scripts/check_install.sh takes: this very build, installed.
add_executable(tercet_consumer consumer/app.cpp)  # For the linters.
tercet_configure_target(tercet_consumer)
target_link_libraries(tercet_consumer PRIVATE tercet::tercet)

if(TERCET_INSTALL AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_and_use.sh ${PROJECT_BINARY_DIR} cpu)
endif()
