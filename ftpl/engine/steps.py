"""The one round driver.

Deciding is `ask` and then `choose`, and learning is `review` and then `update`. The first of a pair
returns a draft of the rule, the round and its queries. The second gets their answers too, and
returns the next ledger. Both get the learner's place, and what is `given` to all the learners.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ftpl.contract.decision import Decision
from ftpl.contract.query import Query
from ftpl.engine.ledger import Ledger
from ftpl.engine.round import Round
from ftpl.engine.rule import Rule
from ftpl.engine.solver import answer_ahead
from ftpl.engine.threads import in_batches

Answers = list[Decision]
Begun = tuple[Rule, Round, Sequence[Query]]
Begin = Callable[[Ledger, Any, int, Any], Begun]
Finish = Callable[[Ledger, Rule, Round, Any, Answers, int, Any], Ledger]


def drive(
    begin: Begin,
    finish: Finish,
    memory: Any,
    ledgers: list[Ledger],
    due: list[int],
    given: Any,
    workers: int,
) -> list[Ledger]:
    """Take the learners that are `due` through a pair of steps, and return all the ledgers."""
    if len(ledgers) != 1 or not due:
        return _Batches(begin, finish, memory, ledgers, due, given).run(workers)
    (ledger,), answers = ledgers, []
    rule, round, queries = begin(ledger, memory, 0, given)
    for query in queries:
        answers.append(round.solver.answer(query))
    return [finish(ledger, rule, round, memory, answers, 0, given)]


class _Batches(NamedTuple):
    """The same for many learners, whose queries are answered together."""

    begin: Begin
    finish: Finish
    memory: Any
    ledgers: list[Ledger]
    due: list[int]
    given: Any

    def run(self, workers: int) -> list[Ledger]:
        done = dict(zip(self.due, in_batches(self._work, len(self.due), workers), strict=True))
        return [done.get(i, ledger) for i, ledger in enumerate(self.ledgers)]

    def _work(self, batch: range) -> list[Ledger]:
        begin, finish, memory, ledgers, due, given = self
        places, done = due[batch.start : batch.stop], []
        begun = [begin(ledgers[i], memory, i, given) for i in places]
        ready = answer_ahead([query for _, _, queries in begun for query in queries])
        for i, (rule, round, queries) in zip(places, begun, strict=True):
            answers = [round.solver.answer(query, ready) for query in queries]
            done.append(finish(ledgers[i], rule, round, memory, answers, i, given))
        return done


def ask(ledger: Ledger, memory: Any, i: int, given: Any) -> Begun:
    """Make the next round. `given` is the solvers, the mask and the news."""
    solvers, available, news = given
    solver, rule = solvers[i], ledger.rule
    round = ledger.next_round(available, solver, news)
    if solver.away or ledger.away:
        (rule := rule.draft()).forget()
    elif not rule.chooses_purely or (news is not None and news.occasion.hint is not None):
        rule = rule.draft()
    solver.calls = solver.inexact = 0
    return rule, round, rule.queries(round, memory)


def choose(
    ledger: Ledger, rule: Rule, round: Round, memory: Any, answers: Answers, i: int, given: Any
) -> Ledger:
    """Open the round with the rule's choice."""
    round.chosen = chosen = round.checked(rule.choose(round, memory, answers), rule)
    round.decision = chosen.in_round(round.number)
    return ledger.opening(rule, round)


def review(ledger: Ledger, memory: Any, i: int, given: Any) -> Begun:
    """Begin to learn. `given` is the solvers, rounds and losses, and whether any was closed."""
    rule, round = ledger.rule.draft(), given[1][i]
    if round.stale or not round.away:
        round.solver = given[0][i]
    round.solver.calls = round.solver.inexact = 0
    return rule, round, () if round.stale else rule.review(round, memory)


def update(
    ledger: Ledger, rule: Rule, round: Round, memory: Any, answers: Answers, i: int, given: Any
) -> Ledger:
    """Close the round. If its oracle is gone, the rule's review goes unanswered."""
    if round.stale and rule.review(round, memory):
        rule.miss(round, memory)
    else:
        rule.update(round, memory, answers)
    if round.away or round.stale:
        rule.forget()
    return ledger.closing(rule, round, given[2][i], given[3], memory.incomplete)
