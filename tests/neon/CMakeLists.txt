tercet_add_tests(tercet_neon tercet_conformance hwy::hwy)
