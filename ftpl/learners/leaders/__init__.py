"""Learners that ask the oracle for a leader, plain, perturbed or discounted."""
