"""Jobs: graphs of work units, which can grow while they run."""
