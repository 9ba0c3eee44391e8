"""The benchmarks of training on a CPU."""
