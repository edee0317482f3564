"""A run and its workers, on this machine or on Dask."""
