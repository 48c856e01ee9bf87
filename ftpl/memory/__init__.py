"""Cost memories: what a learner keeps of the costs that it has seen."""
