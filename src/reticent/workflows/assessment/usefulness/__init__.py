"""What a researcher can do with a release: counts, means, correlations and regressions."""
