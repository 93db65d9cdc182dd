"""A batch that any machine can play: a season's worker, or a Dask cluster's. It needs no store."""
