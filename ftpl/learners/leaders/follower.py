"""The adviser that plans on a forecast."""

from typing import Any

from ftpl.contract.decision import Decision
from ftpl.contract.query import Query, fits
from ftpl.engine.problem import Problem
from ftpl.engine.round import Round
from ftpl.engine.rule import Rule
from ftpl.support.records import Term


class Follower(Rule):
    """x = M(forecast). It is not asked in a round whose forecast is missing or all zero."""

    chooses_purely = True

    def __init__(self, forecast: str) -> None:
        self._forecast = forecast

    def queries(self, round: Round, memory: Any) -> list[Query]:
        return [round.query(round.forecasts[self._forecast])]


class PatientFollower(Follower):
    """Keeps its decision until the savings forecast for others add up to the cost of switching."""

    chooses_purely = False

    kept: Decision | None = None
    forgone: Term = 0.0

    def __init__(self, forecast: str, charge: float) -> None:
        self._forecast, self._charge = forecast, charge

    def choose(self, round: Round, memory: Any, answers: list[Decision]) -> Decision:
        (best,), kept = answers, self.kept
        if kept is not None and fits(kept, round.available):
            saving = self.queries(round, memory)[0].excess(kept, best)
            self.forgone = self.forgone + saving if saving > 0.0 else 0.0
            if self.forgone < self._charge:
                return kept
        self.kept, self.forgone = best, 0.0
        return best

    def forget(self) -> None:
        self.kept = None

    def grow(self, problem: Problem) -> None:
        self.forget()
