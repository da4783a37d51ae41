"""A witness: cosigns a log's checkpoints for as long as the log only grows."""
