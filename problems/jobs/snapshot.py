"""A job as plain values, and back: an ordinary checkpoint of the first trip, plus the rest."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

from ftpl.checkpoint.codec import decode
from ftpl.checkpoint.identity import constraints_digest, require_same_coordinates, revived
from ftpl.checkpoint.store import pack
from problems.jobs.job import Job
from problems.jobs.trip import Trip


def snapshot(job: Job) -> dict[str, Any]:
    """Return everything that `resume` needs, for `ftpl.checkpoint.codec.encode`."""
    trips = {name: trip_state(trip) for name, trip in job.trips.items()}
    scoring = None if job.memory is job.fleet.memory else job.memory._state()
    extra = {"policy": asdict(job.policy), "state": job._state(), "memory": scoring, "trips": trips}
    return pack(job.fleet.learners[0]) | {"job": extra}


def resume(job: Job, document: Mapping[str, Any], block: bytes) -> bool:
    """Fill a new job from an encoded snapshot, and return whether any constraints have changed.

    The memory belongs to the coordinates, so it serves any trips. A trip that was saved goes on
    where it stopped, a new one starts from the memory, and one that is not in `job` is dropped.
    """
    require_same_coordinates(document["oracle"], job.oracle)
    saved, plain = (
        document["job"],
        partial(decode, block=block, revive=partial(revived, job.oracle)),
    )
    job._restore(plain(saved["state"]))
    changed = False
    for name, trip in job.trips.items():
        if name in saved["trips"]:
            changed |= restore_trip(trip, saved["trips"][name], block)
    job.fleet.memory._restore(plain(document["state"]["memory"]))
    if saved["memory"] is not None:
        job.memory._restore(plain(saved["memory"]))
    if job.policy.feedback == "full":
        job.fleet.align()
    return changed


def trip_state(trip: Trip) -> dict[str, Any]:
    """Return what belongs to one trip alone."""
    own = {part: state for part, state in trip.learner._state().items() if part != "memory"}
    return {"learner": own, "score": trip._state(), "constraints": constraints_digest(trip.oracle)}


def restore_trip(trip: Trip, encoded: Any, block: bytes) -> bool:
    """Fill a trip from an encoded `trip_state`, and return whether its constraints have changed."""
    state = decode(encoded, block, partial(revived, trip.oracle))
    trip.learner._restore(state["learner"] | {"memory": None})
    trip._restore(state["score"])
    if changed := bool(state["constraints"] != constraints_digest(trip.oracle)):
        trip.learner._constraints_changed()
    return changed
