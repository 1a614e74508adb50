tercet_add_tests(tercet_neon tercet_sweeping hwy::hwy)
