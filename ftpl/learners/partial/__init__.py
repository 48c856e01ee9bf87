"""Learners on any oracle that see only the costs of what they played."""
