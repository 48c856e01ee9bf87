"""A rule that plays the advice of one of several others, and reviews a sample of the rounds."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np

from ftpl.contract.decision import Decision
from ftpl.contract.noise import split, uniform
from ftpl.contract.query import Query, paid
from ftpl.engine.feedback import Feedback
from ftpl.engine.news import HINT
from ftpl.engine.problem import Problem
from ftpl.engine.round import Round
from ftpl.engine.rule import Rule
from ftpl.learners.leaders.bounds import Geometry
from ftpl.learners.leaders.follower import Follower
from ftpl.learners.leaders.trust import Trust
from ftpl.memory.full import Memory
from ftpl.support.records import Size, Within, require

GUARANTOR = "AdaFTPL"
# Reviews tell most while the weights are young. So a spell's round t is reviewed with probability
# `_EAGER` / t, and at least `_SELDOM`.
_EAGER, _SELDOM = 6, 1 / 4
# The branch of a round's key for the master's own draws, which its advisers' must not share.
OWN_DRAWS = 2**40


class Advice(NamedTuple):
    """What an adviser said, with its own note. One that was not `asked` repeats older advice."""

    decision: Decision
    note: Any = None
    asked: bool = True
    charge: Size = 0.0


class Hearing(NamedTuple):
    """A round's advice by name, the probability of a review, and whether there is one."""

    advice: dict[str, Advice]
    chance: Annotated[float, Within(_SELDOM, 1)]
    reviewed: bool


class Master(Rule):
    """Draws an adviser by its trust, and plays its advice.

    With probability `chance` it also reviews the round: it hears every adviser, has the guarantor
    measure its gap, and gives the trust the advisers' losses over that probability. In any other
    round it solves once. An adviser with nothing to say repeats the most trusted one that has.

    Attributes:
        advisers: the guarantor, the followers of forecasts, and rules that are asked every round.
    """

    Note = Hearing
    takes_hints = True

    advisers: dict[str, Rule]
    trust: Trust

    def __init__(self, advisers: dict[str, Rule], parts: Callable[[Problem], Any]) -> None:
        self.advisers, self._parts = advisers, parts
        self.trust = Trust([name for name in advisers if name != HINT], sticky=False)
        self._followers = {name for name, rule in advisers.items() if isinstance(rule, Follower)}
        self._always = advisers.keys() - self._followers - {GUARANTOR}
        self.chooses_purely = all(rule.chooses_purely for rule in advisers.values())

    def queries(self, round: Round, memory: Memory) -> list[Query]:
        awake, key = self._awake(round), split(round.key, OWN_DRAWS)
        drawn, chance = self.trust.draw(key, awake), self._chance(round, memory)
        reviewed = uniform(key, 0) < chance
        if not reviewed:
            awake = (
                [n for n in awake if n == drawn or n in self._always] if self._always else [drawn]
            )
        return self._ask(round, memory, awake, drawn, Hearing({}, chance, reviewed))

    def choose(self, round: Round, memory: Memory, answers: list[Decision]) -> Decision:
        asked, drawn, hearing = round.note
        for name, (own, count) in asked.items():
            said = own.checked(self.advisers[name].choose(own, memory, answers[:count]), name)
            hearing.advice[name], answers = Advice(said, own.note), answers[count:]
        if hearing.reviewed and len(hearing.advice) < len(self.trust.names):
            echo = Advice(hearing.advice[self.trust.best(hearing.advice)].decision, asked=False)
            hearing.advice.update({n: echo for n in self.trust.names if n not in hearing.advice})
        round.note = hearing
        decision: Decision = hearing.advice[drawn].decision
        return decision

    def review(self, round: Round, memory: Memory) -> Sequence[Query]:
        self._asked: list[tuple[str, Round, int]] = []
        queries: list[Query] = []
        for name, own in self._learning(round) if round.note.reviewed or self._always else ():
            self._asked.append((name, own, len(more := self.advisers[name].review(own, memory))))
            queries += more
        return queries

    def update(self, round: Round, memory: Memory, answers: list[Decision]) -> None:
        (advice, chance, reviewed), measured = round.note, False
        for name, own, count in self._asked:
            self.advisers[name].update(own, memory, answers[:count])
            answers, measured = answers[count:], measured or name == GUARANTOR
        if not measured:
            self.advisers[GUARANTOR].miss(round.of_adviser(GUARANTOR, chance), memory)
        if reviewed:
            losses = np.empty(len(self.trust.names))
            for i, name in enumerate(self.trust.names):  # One who joined since pays for the play.
                said = advice.get(name) or Advice(round.decision)
                losses[i] = (paid(said.decision, memory.costs) + said.charge) / chance
            self.trust.weigh(losses)
        self.trust.count(self._geometry.spread(memory), chance)
        self._asked = []

    def miss(self, round: Round, memory: Memory) -> None:
        for name, own, _ in self._asked:
            if name != GUARANTOR:
                self.advisers[name].miss(own, memory)
        self._asked = []
        self.update(round, memory, [])

    def bound(self, memory: Memory) -> float | None:
        own = self.advisers[GUARANTOR].bound(memory)
        return None if own is None else own + self.trust.bound()

    def start(self, problem: Problem) -> None:
        self._geometry = Geometry(problem)
        for adviser in self.advisers.values():
            adviser.start(problem)
        self.oblivious_only = self.advisers[GUARANTOR].oblivious_only
        self.takes_other_oracles = all(each.takes_other_oracles for each in self.advisers.values())

    def new_memory(self, feedback: Feedback) -> Any:
        memory = feedback.new_memory()
        memory.parts = self._parts(feedback.problem)
        return memory

    def absorb(self, memory: Memory) -> None:
        for adviser in self.advisers.values():
            adviser.absorb(memory)

    def forget(self) -> None:
        for adviser in self.advisers.values():
            adviser.forget()

    def grow(self, problem: Problem) -> None:
        for adviser in self.advisers.values():
            adviser.grow(problem)

    def check(self) -> None:
        require({GUARANTOR} <= {*self.trust.names} <= self.advisers.keys(), "an adviser is unknown")
        require(self.advisers.keys() == {GUARANTOR, *self._followers, *self._always}, "odd names")

    def checked_note(self, round: Round, dim: int) -> Any:
        round.note = hearing = super().checked_note(round, dim)
        require(hearing.advice.keys() <= self.advisers.keys(), "an adviser is unknown")
        for name, own in self._learning(round):
            note = self.advisers[name].checked_note(own, dim)
            hearing.advice[name] = hearing.advice[name]._replace(note=note)
        return hearing

    def _awake(self, round: Round) -> list[str]:
        """Return the advisers that have something to say. The first hint brings in its own."""
        forecasts, awake = round.forecasts, []
        if HINT in forecasts and HINT not in self.trust.names:
            self.trust.restart(HINT)
        for name in self.trust.names:
            if name not in self._followers or (name in forecasts and not forecasts[name].blank):
                awake.append(name)
        return awake

    def _chance(self, round: Round, memory: Memory) -> float:
        """Return the probability of a review. It must not depend on the round's draws."""
        guarantor: Any = self.advisers[GUARANTOR]
        if HINT in round.forecasts or not guarantor.epoch.has(memory.widths):
            return 1.0
        eager = _EAGER / (self.trust.age + 1)
        return _SELDOM if eager < _SELDOM else min(1.0, eager)

    def _ask(
        self, round: Round, memory: Memory, names: Sequence[str], drawn: str, hearing: Hearing
    ) -> list[Query]:
        """Return the queries of these advisers, and leave on the round what `choose` needs."""
        asked = {}
        queries: list[Query] = []
        for name in names:
            own = round.of_adviser(name)
            more = self.advisers[name].queries(own, memory)
            asked[name] = own, len(more)
            queries += more
        round.note = asked, drawn, hearing
        return queries

    def _learning(self, round: Round) -> list[tuple[str, Round]]:
        """Return the advisers that learn from this round, each with the round as it saw it."""
        advice, chance, reviewed = round.note
        return [
            (name, round.of_adviser(name, chance if name == GUARANTOR else 1.0, *said[:2]))
            for name, said in advice.items()
            if said.asked and (name in self._always or (reviewed and name == GUARANTOR))
        ]
