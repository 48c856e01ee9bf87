"""The report of `demo`, `route` and `run`."""

from dataclasses import asdict
from itertools import islice
from pathlib import Path

from problems.jobs import wording
from problems.jobs.run import Outcome
from problems.jobs.wording import TRIP_COLUMNS, trip_rows
from problems.report.course import regret_chart, trust_chart
from problems.report.page import write_page
from problems.report.streets import street_map
from problems.report.usage import most_used
from problems.routing.subject import Trips

MOST_TRIPS = 2000


def write_job_report(path: Path, outcome: Outcome, command: str | None = None) -> None:
    """Write the page of a run. `command` is the command line that repeats it."""
    subject, history = outcome.subject, outcome.history
    regret = trust = usage = None
    if history is not None and history.points:
        regret, trust = regret_chart(outcome, history), trust_chart(outcome, history)
        usage = None if isinstance(subject, Trips) else most_used(outcome, history)
    plans = [
        subject.spell(plan, whole=False).replace(" -> ", " → ")  # A line may break inside "->".
        for plan in islice(outcome.plans.values(), MOST_TRIPS)
    ]
    settings = asdict(outcome.job.policy)
    write_page(
        path,
        "job.jinja",
        heading=wording.heading(outcome),
        verdict=wording.verdict(outcome),
        outcome=outcome,
        comparison=wording.comparison(outcome),
        guarantee=wording.guarantee(outcome.totals),
        map=street_map(outcome, subject) if isinstance(subject, Trips) else None,
        regret=regret,
        trust=trust,
        usage=usage,
        plans=plans,
        trip_columns=TRIP_COLUMNS,
        trip_rows=trip_rows(outcome)[:MOST_TRIPS],
        command=command,
        settings={
            name.replace("_", " "): value
            for name, value in settings.items()
            if value or name == "seed"
        },
    )
