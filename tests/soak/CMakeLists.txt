tercet_add_tests()
