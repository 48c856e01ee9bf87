"""Learners that weigh n experts."""
