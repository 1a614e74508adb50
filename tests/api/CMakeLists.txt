tercet_add_tests()

add_test(NAME camera_loop COMMAND tercet_camera_loop)
