"""How a job went over time, in a bounded number of points."""

from typing import NamedTuple

import numpy as np

from problems.jobs.job import Job, Round
from problems.jobs.summary import Figures, summed, trip_figures

_MOST_POINTS = 600


class Point(NamedTuple):
    """The job after some round: its running figures, and the trips' mean trust in each adviser."""

    round: int
    figures: Figures
    trust: dict[str, float]


class History:
    """What a report draws. Each point costs a solve a trip, to find the best fixed decision.

    Attributes:
        points: evenly spaced, and thinned by half whenever there are too many.
        usage: for each coordinate, how many decisions used it.
        rounds: how many were recorded.
    """

    def __init__(self, dim: int) -> None:
        self.points: list[Point] = []
        self.usage = np.zeros(dim, dtype=np.int64)
        self.rounds = 0
        self._stride = 1

    def record(self, job: Job, played: Round) -> None:
        """Note the round that `job` has just played."""
        for decision in played.decisions:
            self.usage[decision.indices] += 1
        self.rounds += 1
        if self.rounds % self._stride == 0:
            self.mark(job)
        if len(self.points) == _MOST_POINTS:
            self.points, self._stride = self.points[1::2], 2 * self._stride

    def mark(self, job: Job) -> None:
        """Add a point for the job as it stands, unless it has one."""
        if not self.rounds or (self.points and self.points[-1].round == job.rounds):
            return
        trust: dict[str, float] = {}
        for learner in job.fleet.learners:
            for adviser, share in getattr(learner, "trust", {}).items():
                trust[adviser] = trust.get(adviser, 0.0) + share / len(job.trips)
        self.points.append(Point(job.rounds, summed(trip_figures(job).values()), trust))
