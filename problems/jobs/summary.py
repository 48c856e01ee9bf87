"""A job's figures, trip by trip and in total."""

from collections.abc import Iterable, Mapping
from typing import Any

from ftpl.fleet import Step
from problems.jobs.job import Job
from problems.jobs.trip import Trip

Figures = dict[str, Any]


def trip_figures(job: Job) -> dict[str, Figures]:
    """Return each trip's figures, in the user's sign. What cannot be known is None."""
    trips = list(job.trips.items())
    figures: dict[str, Figures] = {name: {} for name in job.trips}
    job.fleet.run([Step(lambda i, _: figures[trips[i][0]].update(_figures(job, trips[i][1])))])
    return figures


def summed(trips: Iterable[Mapping[str, Any]]) -> Figures:
    """Add up the figures of trips. A total is None if any part of it is."""
    parts = list(trips)
    columns = {name: [trip[name] for trip in parts] for name in parts[0]}
    totals = {name: None if None in column else sum(column) for name, column in columns.items()}
    return totals | {"rounds": max(columns["rounds"])}


def _figures(job: Job, trip: Trip) -> Figures:
    signed, known = job.memory.in_users_sign, not job.gaps
    best = trip.best(job.memory)[1] if known else None
    return {
        "rounds": trip.rounds,
        "total": signed(trip.total),
        "best_fixed": signed(best),
        "regret": None if best is None else trip.total - best,
        "bound": trip.learner.bound,
        "ftl": signed(trip.ftl) if known else None,
        "nominal": signed(trip.nominal) if known else None,
        "switches": trip.switches,
        "switching_charges": trip.switches * job.policy.switching_cost,
        "oracle_calls": trip.learner.oracle_calls,
        "inexact_calls": trip.learner.inexact_calls,
    }
