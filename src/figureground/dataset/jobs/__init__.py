"""Running a job: parts of photos on local threads or on Dask, and the `Job` through which it is reviewed."""
