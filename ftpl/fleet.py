"""Many learners over one stream of costs, with one memory and one pass over it a round."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

from numpy.typing import ArrayLike

from ftpl.decision import Decision
from ftpl.errors import InputError
from ftpl.inputs import Mask, Vector
from ftpl.learners.base import Learner
from ftpl.learners.ledger import Turn
from ftpl.query import Answers, Question, answer_ahead

T = TypeVar("T")
R = TypeVar("R")

# With fewer coordinates a solve is too short to be worth handing to another thread.
_THREADED_DIM = 5000
# The fewest learners whose questions are worth answering together, and the most at a time.
_FEWEST, _BATCH = 4, 16


class Fleet:
    """Learners of one kind, on oracles with the same coordinates, that move in step.

    They read one memory, so under full feedback each decides just as it would alone, and under
    semi-bandit feedback each learns from what all have seen. At most one round is open.

    Args:
        learners: new learners that differ only in their oracles' decision sets.
        workers: the threads to use; by default one for each core. Results do not depend on it.
    """

    def __init__(self, learners: Iterable[Learner], workers: int | None = None) -> None:
        self.learners: list[Any] = []
        for learner in learners:
            self.learners.append(learner)
            self.memory = self.learners[0]._memory
            learner._join(self.memory)
        first = self.learners[0]
        if first.feedback == "bandit" and len(self.learners) > 1:
            raise InputError("a fleet needs full or semi-bandit feedback, not bandit feedback")
        self._workers = workers or default_workers(first.oracle.dim)

    @property
    def turns(self) -> list[Turn | None]:
        """Each learner's open round, if it has one."""
        return [learner._ledger.turns.get(learner._ledger.opened) for learner in self.learners]

    def decide(self, available: Mask | None, hint: ArrayLike | None = None) -> list[Decision]:
        """Return each learner's decision. One that is already waiting for costs stands."""
        if hint is not None:
            self.learners[0]._expect(hint, available)

        def decide(pair: tuple[Learner, Turn], ready: Answers) -> None:
            learner, turn = pair
            turn.ready = ready
            learner._open(turn)

        due = [
            (learner, learner._next_turn(available, hint is not None))
            for learner, turn in zip(self.learners, self.turns, strict=True)
            if turn is None
        ]
        # The first goes alone, since the memory prepares some sums when they are first read.
        for pairs in due[:1], due[1:]:
            self.map(decide, pairs, lambda pair: pair[0]._asks_to_decide(pair[1]))
        return [turn.decision for turn in self.turns if turn is not None]

    def observe(self, costs: Vector, available: Mask | None) -> None:
        """Close the round with a whole vector, of which the masked entries were not seen.

        `available` is what turned out to be open, which may be less than was known beforehand.
        """
        self.memory.stage(costs, available, self.memory.rounds + 1)
        self.settle(available)

    def settle(self, available: Mask | None) -> None:
        """Like `observe`, for costs that are already staged in the memory."""
        turns: list[Any] = self.turns
        pairs = list(zip(self.learners, turns, strict=True))

        def learn(pair: tuple[Any, Turn], ready: Answers) -> float:
            learner, turn = pair
            turn.ready, turn.calls, turn.inexact = ready, 0, 0
            return float(learner._settle(turn))

        losses = self.map(learn, pairs, lambda pair: pair[0]._asks_to_learn(pair[1]))
        self.memory.commit(available, turns[0].time)
        for (learner, turn), loss in zip(pairs, losses, strict=True):
            turn.available = available
            learner._close(turn, loss)

    def withdraw(self) -> None:
        """Take back the open round, so that it can be decided again."""
        for learner, turn in zip(self.learners, self.turns, strict=True):
            if turn is not None:
                del learner._ledger.turns[turn.number]
                learner._ledger.opened -= 1

    def preload(self, costs: Iterable[ArrayLike]) -> None:
        """Learn from past rounds, as `FullLearner.preload` does."""
        self.learners[0].preload(costs)
        self.align()

    def align(self) -> None:
        """Set the clock of learners that have not seen all the rounds in the memory."""
        for learner in self.learners:
            if missed := self.memory.rounds - learner.rounds:
                learner._preloaded, learner._proved = missed, False

    def map(
        self,
        function: Callable[[T, Answers], R],
        items: Sequence[T],
        asks: Callable[[T], list[Question]] = lambda item: [],
    ) -> list[R]:
        """Apply `function` to each item, on this fleet's threads.

        `function` also gets any answers to what the item `asks`. They are worked out a batch at a
        time, since a thread that came back for the GIL after each would spend its time waiting.
        """
        if len(items) < _FEWEST:
            return [function(item, {}) for item in items]

        def work(batch: Sequence[T]) -> list[R]:
            ready = answer_ahead([question for item in batch for question in asks(item)])
            return [function(item, ready) for item in batch]

        size = min(_BATCH, -(-len(items) // self._workers))
        batches = (items[start : start + size] for start in range(0, len(items), size))
        spread = map if self._workers == 1 else _pool(self._workers).map
        return [result for done in spread(work, batches) for result in done]


def default_workers(dim: int) -> int:
    """Return how many threads are worth using on oracles with that many coordinates."""
    if dim < _THREADED_DIM:
        return 1
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(workers: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(workers, "ftpl")
