"""Running learners over costs, and what comes of it."""
