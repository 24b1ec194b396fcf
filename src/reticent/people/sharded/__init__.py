"""`risk` and `anonymize` on Dask's workers, with the table never in one process."""
