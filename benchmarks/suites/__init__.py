"""Each module has `tables(wanted)`, which measures the rows whose labels are wanted."""
