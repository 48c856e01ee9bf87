"""Regularised leaders and gradient descent, for linear and convex losses."""
