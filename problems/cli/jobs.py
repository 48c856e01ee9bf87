"""What `demo`, `route` and `run` share: carrying out a request and printing its outcome."""

import sys
from contextlib import redirect_stdout

from problems.cli.terminal import progress, say, say_json, say_table
from problems.jobs import wording
from problems.jobs.run import Outcome, Request, run
from problems.jobs.subject import Subject


def carry_out(subject: Subject, request: Request, command: str, as_json: bool) -> None:
    """Run a job with a progress bar, write its report, and print the result."""
    with redirect_stdout(sys.stderr):  # A user's solver may print, and that is not the result.
        outcome = run(subject, request, lambda rows, total: progress(rows, "Learning", total))
    if request.report is not None:
        from problems.report import write_job_report

        write_job_report(request.report, outcome, command)
    if as_json:
        say_json(wording.as_json(outcome))
        return
    say(wording.heading(outcome))
    if outcome.totals["rounds"]:
        _say_figures(outcome)
        say()
    for name, plan in outcome.plans.items():
        trip = f", {name}" if subject.is_fleet else ""
        say(f"Next {subject.noun}{trip}: {subject.spell(plan, whole=False)}")
    for what, path in (("Rounds", request.output), ("Report", request.report)):
        if path is not None:
            say(f"{what} written to {path.resolve()}")


def _say_figures(outcome: Outcome) -> None:
    total = "total reward" if outcome.job.policy.maximize else "total cost"
    if outcome.subject.is_fleet:
        say_table(wording.TRIP_COLUMNS, wording.trip_rows(outcome))
    first = "all trips" if outcome.subject.is_fleet else ""
    say_table((first, total, "vs best fixed"), wording.comparison(outcome))
    say(wording.verdict(outcome))
    say(wording.guarantee(outcome.totals))
