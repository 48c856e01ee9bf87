"""A job: one or many trips learned over a stream of costs, beside their baselines."""
