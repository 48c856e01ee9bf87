"""Whole jobs on users' data: routing, forecasts, classification and the command line."""
