"""The worker processes of one crawl: on this machine, or on a Dask cluster."""
