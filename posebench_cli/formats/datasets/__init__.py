"""Public datasets and benchmarks, as they are downloaded."""
