"""netwright beside its peers: `python -m benchmarks DATA`."""
