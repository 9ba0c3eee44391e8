"""The benchmarks of the daemon and the search."""
