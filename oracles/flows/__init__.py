"""Oracles whose decision is the traffic on every edge."""
