import numpy as np
import pytest

import ftpl

COSTS = np.random.default_rng(0).random((200, 4))


def cheapest(costs):
    return np.eye(4)[costs.argmin()]


def losses(oracle, **options):
    return ftpl.play(ftpl.learner(oracle, seed=0, **options), COSTS).losses.tolist()


def test_a_solver_may_wreck_its_argument_and_reuse_its_answer():
    buffer = np.zeros(4)

    def careless(costs):
        buffer[:] = cheapest(costs)
        costs[:] = -7
        return buffer

    assert losses(careless, dim=4) == losses(cheapest, dim=4)


def test_objects_lists_and_booleans_will_do():
    class Solver:
        dim = 4

        def solve(self, costs):
            return [bool(x) for x in cheapest(costs)]

    assert losses(Solver()) == losses(cheapest, dim=4)


def test_an_object_may_offer_a_solver_state():
    class Solver:
        dim = 4

        def solve(self, costs):
            raise AssertionError

        def solver_state(self):
            return self

        def answer(self, query):
            return cheapest(query.vector())

    assert losses(Solver()) == losses(cheapest, dim=4)


@pytest.mark.parametrize("maximizes", [False, True])
@pytest.mark.parametrize("feedback", ["full", "semi", "bandit"])
def test_an_undeclared_solver_gets_no_negative_number(maximizes, feedback):
    least = []

    def solver(values):
        least.append(values.min())
        return cheapest(-values if maximizes else values)

    oracle = ftpl.as_oracle(solver, dim=4, maximizes=maximizes)
    learner = ftpl.learner(oracle, maximize=maximizes, feedback=feedback, seed=0)
    result = ftpl.play(learner, COSTS * [1, 1, 3, 0.2])
    assert min(least) >= 0
    assert result.best_decision.indices.tolist() == [2 if maximizes else 3]
    assert result.regret < 0.15 * 200


def test_a_maximisers_nominal_values_are_negated():
    oracle = ftpl.as_oracle(lambda v: cheapest(-v), nominal=[1, 5, 2, 0], maximizes=True)
    assert oracle.nominal.tolist() == [-1, -5, -2, 0]
    assert ftpl.FTL(oracle, maximize=True).decide().indices.tolist() == [1]


def test_a_decision_reads_like_its_vector():
    oracle = ftpl.as_oracle(lambda c: [0, 2.5, -0.0, 1], names="abcd")
    decision = oracle.solve([1, 1, 1, 1])
    assert decision.as_dict() == {"b": 2.5, "d": 1}
    assert (decision["b"], decision[3], len(decision)) == (2.5, 1, 4)
    assert np.arange(4) @ decision == decision.cost([np.inf, 1, np.nan, 3]) == 5.5
    assert decision == ftpl.Decision([0, 2.5, 0, 1]) != ftpl.Decision([0, 2.5, 0, 2])
    with pytest.raises(ValueError, match="read-only"):
        decision.x[0] = 1
    with pytest.raises(ftpl.InputError, match="'e'"):
        decision["e"]


def test_a_solver_that_can_forbid_is_held_to_it():
    def obedient(costs, available=True):
        return cheapest(np.where(available, costs, np.inf))

    mask = [False, True, True, True]
    oracle = ftpl.as_oracle(obedient, dim=4, can_forbid=True)
    assert oracle.solve([0, 3, 2, 4], available=mask).indices.tolist() == [2]
    deaf = ftpl.as_oracle(lambda costs, available: cheapest(costs), dim=4, can_forbid=True)
    with pytest.raises(ftpl.OracleError, match="not available"):
        deaf.solve([0, 3, 2, 4], available=mask)


@pytest.mark.parametrize(
    ("solver", "traits", "message"),
    [
        (cheapest, {}, "give dim= or nominal="),
        (7, {"dim": 2}, "function or has a solve method"),
        (cheapest, {"dim": 0}, "dim must be"),
        (cheapest, {"dim": 4, "nominal": [1]}, "nominal must be a vector of 4"),
        (cheapest, {"dim": 4, "names": "ab"}, "2 names for 4"),
        (ftpl.Simplex(2), {"binary": False}, "already"),
    ],
)
def test_bad_declarations_are_refused(solver, traits, message):
    with pytest.raises(ftpl.InputError, match=message):
        ftpl.as_oracle(solver, **traits)
