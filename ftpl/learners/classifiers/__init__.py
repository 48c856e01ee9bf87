"""Online classifiers over a finite class of hypotheses."""
