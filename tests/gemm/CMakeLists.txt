find_package(hwy CONFIG REQUIRED)
tercet_add_tests(tercet_conformance tercet_scheduler hwy::hwy)
