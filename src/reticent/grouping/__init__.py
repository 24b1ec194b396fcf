"""The kernels that put rows into groups of at least k. They see arrays only."""
