"""Conformance checks for oracles and learners."""
