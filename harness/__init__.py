"""Real servers, workers and browsers, and ways to drive them, for both tests and benchmarks."""
