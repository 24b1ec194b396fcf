"""What is decided for single columns before any grouping: roles, coarsening, and what they disclose."""
