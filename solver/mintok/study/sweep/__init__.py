"""A grid of runs from one config, on this machine or on a Dask cluster."""
