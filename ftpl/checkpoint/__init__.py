"""Saving and loading learners."""
