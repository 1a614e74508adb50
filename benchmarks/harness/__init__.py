"""What the suites share: taking turns, the machine's limits, and writing the results."""
