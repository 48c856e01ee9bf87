"""Learners, grouped by family."""
