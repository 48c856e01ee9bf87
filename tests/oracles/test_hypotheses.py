from functools import cache
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

import ftpl
from ftpl.checks.oracle import check_oracle
from oracles import Hypotheses


def dimension_by_definition(table):
    @cache
    def dimension(rows):
        best = 0
        for x in range(len(rows[0])):
            sides = [tuple(row for row in rows if row[x] == y) for y in (-1, 1)]
            if all(sides):
                best = max(best, 1 + min(map(dimension, sides)))
        return best

    return dimension(tuple(map(tuple, table.tolist())))


def paths(tree):
    if tree is None:
        return [[]]
    below = ((-1, tree.minus), (1, tree.plus))
    return [[(tree.point, y), *path] for y, subtree in below for path in paths(subtree)]


def labelings(hypotheses):
    return set(map(tuple, (hypotheses.table > 0).tolist()))


def random_class(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 50), rng.integers(1, 12)
    return Hypotheses(rng.random(shape) < rng.choice([0.1, 0.25, 0.5]))


@pytest.mark.parametrize("n", [1, 2, 3, 6, 7, 8, 100, 1022, 1023, 1024])
def test_thresholds_have_the_dimension_of_binary_search(n):
    hypotheses = Hypotheses.thresholds(n)
    assert len(hypotheses) == n + 1
    assert hypotheses.littlestone_dimension() == int(np.log2(n + 1))


@pytest.mark.parametrize("n", [2, 3, 9])
def test_singletons_and_cubes(n):
    assert Hypotheses(np.eye(n)).littlestone_dimension() == 1
    assert Hypotheses(list(product([-1, 1], repeat=n))).littlestone_dimension() == n


def test_one_hypothesis_has_dimension_zero_however_often_it_is_listed():
    hypotheses = Hypotheses([[1, -1]] * 4, rules="abcd")
    assert hypotheses.rules == ("a",)
    assert hypotheses.littlestone_dimension() == 0
    assert hypotheses.shattered_tree() is None


@pytest.mark.parametrize("seed", range(60))
def test_the_dimension_is_that_of_the_definition_and_the_tree_is_shattered(seed):
    hypotheses = random_class(seed) if seed >= 10 else Hypotheses.intervals(seed + 1)
    table, depth = hypotheses.table, hypotheses.littlestone_dimension()
    assert depth == dimension_by_definition(table)
    found = paths(hypotheses.shattered_tree())
    assert [len(path) for path in found] == [depth] * 2**depth
    assert all(any(all(h[x] == y for x, y in path) for h in table) for path in found)


def test_one_search_answers_for_many_version_spaces():
    rng = np.random.default_rng(0)
    hypotheses = Hypotheses(rng.random((40, 9)) < 0.25)
    search = hypotheses.dimension_search()
    assert search.dimension(np.zeros(len(hypotheses), bool)) == -1
    for space in rng.random((40, len(hypotheses))) < 0.7:
        assert search.dimension(space) == dimension_by_definition(hypotheses.table[space])


def test_the_budget_ends_in_an_error_that_gives_the_proved_range():
    hypotheses = Hypotheses.intervals(60)
    with pytest.raises(ftpl.TimeLimitError, match=r"budget of 1,000 steps.*between \d and 10"):
        hypotheses.littlestone_dimension(budget=1000)
    with pytest.raises(ftpl.TimeLimitError):
        hypotheses.shattered_tree(budget=1000)


@pytest.mark.parametrize("seed", range(20))
def test_solve_is_weighted_risk_minimisation(seed):
    hypotheses, rng = random_class(seed), np.random.default_rng(seed)
    labels, weights = rng.choice([-1, 1], hypotheses.dim), rng.integers(0, 4, hypotheses.dim)
    best = ((hypotheses.table != labels) @ weights).argmin()
    decision = hypotheses.solve(-weights * labels)
    assert decision.x.tolist() == (hypotheses.table[best] > 0).tolist()
    assert hypotheses.describe(decision) == hypotheses.rules[best]


def test_closed_points_rule_out_the_hypotheses_that_say_plus_there():
    hypotheses = Hypotheses([[1, 1, 0], [0, 1, 1], [0, 1, 0]])
    assert hypotheses.solve([-3, -1, -1], available=[0, 1, 1]).x.tolist() == [0, 1, 1]
    with pytest.raises(ftpl.InfeasibleError):
        hypotheses.solve([1, 1, 1], available=[1, 0, 1])


@pytest.mark.parametrize(
    "hypotheses",
    [
        Hypotheses.thresholds(9),
        Hypotheses.intervals([2.5, -1, 7]),
        Hypotheses.conjunctions({"a": [1, 2, None, 4], "b": list("xyxz")}),
        random_class(1),
    ],
    ids=repr,
)
def test_classes_conform(hypotheses):
    check_oracle(hypotheses)


def test_thresholds_and_intervals_follow_the_order_of_the_numbers():
    points = [2.5, -1, 7]
    cuts = [-2, 0, 3, 8]
    assert labelings(Hypotheses.thresholds(points)) == {tuple(x > a for x in points) for a in cuts}
    assert labelings(Hypotheses.intervals(points)) == {
        tuple(a < x < b for x in points) for a in cuts for b in cuts
    }
    assert Hypotheses.thresholds(points).index(7) == 2


def test_functions_are_tabulated_on_points_of_any_kind():
    rules = {"first": lambda p: p[0] > 0, "same": lambda p: 1 if p[0] == p[1] else -1}
    hypotheses = Hypotheses.from_functions(rules, np.array([[0, 0], [0, 1], [1, 1]]))
    assert hypotheses.table.tolist() == [[-1, -1, 1], [1, -1, 1]]
    assert hypotheses.rules == ("first", "same")
    assert hypotheses.index([1, 1]) == hypotheses.index(np.array([1.0, 1.0])) == 2
    assert hypotheses.shattered_tree().point == (0, 0)


def test_every_stump_does_what_its_words_say():
    frame = pd.DataFrame({"n": pd.array([1, 5, None, 9, 5], "Int64"), "c": [*"abab", None]})
    hypotheses = Hypotheses.stumps(frame)
    rows = (hypotheses.table > 0).astype(int).tolist()
    said = dict(zip(hypotheses.rules, rows, strict=True))
    assert said["n >= 5"] == [0, 1, 0, 1, 1]
    assert said["n < 9"] == [1, 1, 0, 0, 1]
    assert said["n < 5 or is missing"] == [1, 0, 1, 0, 0]
    assert said["n is missing"] == [0, 0, 1, 0, 0]
    assert said["c is b"] == [0, 1, 0, 1, 0]
    assert said["c is not b"] == [1, 0, 1, 0, 1]
    assert {tuple(not y for y in h) for h in labelings(hypotheses)} == labelings(hypotheses)


def test_cuts_keep_quantiles_and_the_commonest_categories():
    assert Hypotheses.stumps({"x": range(100)}, cuts=3).rules[2::2] == tuple(
        f"x >= {cut}" for cut in (25, 50, 75)
    )
    assert "x >= 1" in Hypotheses.stumps({"x": [0] * 95 + [1, 2, 3, 4, 5]}, cuts=2).rules
    assert Hypotheses.stumps({"c": list("abbcb")}, cuts=1).rules[2:] == ("c is b", "c is not b")


@pytest.mark.parametrize("size", [1, 2, 3])
def test_conjunctions_are_the_intersections_of_stumps(size):
    features = np.random.default_rng(0).integers(0, 3, (20, 3))
    stumps = labelings(Hypotheses.stumps(features))
    chosen = (some for n in range(1, size + 1) for some in combinations(stumps, n))
    due = {tuple(map(all, zip(*some, strict=True))) for some in chosen}
    assert labelings(Hypotheses.conjunctions(features, size)) == due
    both = due | {tuple(not y for y in h) for h in due}
    assert labelings(Hypotheses.conjunctions(features, size, negations=True)) == both


def test_a_union_holds_each_hypothesis_once():
    rising, singles = Hypotheses.thresholds([5, 6, 7]), Hypotheses(np.eye(3), points=[5, 6, 7])
    both = rising | singles
    assert labelings(both) == labelings(rising) | labelings(singles)
    assert (both.rules, both.points) == ((*rising.rules, "h0", "h1"), (5, 6, 7))
    with pytest.raises(ftpl.InputError, match="same points"):
        rising | Hypotheses.thresholds(3)


def test_boolean_conjunctions_number_three_to_the_n_plus_one():
    assert len(Hypotheses.conjunctions(list(product([False, True], repeat=4)), 4)) == 3**4 + 1


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Hypotheses([]), "a row for each hypothesis"),
        (lambda: Hypotheses([[1, 0], [1]]), "real numbers"),
        (lambda: Hypotheses([[1, -1], [1, 0]]), "hypothesis 1 gives point 1 the label 0"),
        (lambda: Hypotheses([[1, np.nan]]), "label nan"),
        (lambda: Hypotheses([[1, 0]], points="aa"), "'a' is listed twice"),
        (lambda: Hypotheses([[1, 0]], points="abc"), "3 points for 2 columns"),
        (lambda: Hypotheses([[1, 0]], points=[{}, {}]), "hashable"),
        (lambda: Hypotheses([[1, 0]], rules="ab"), "2 rules for 1 rows"),
        (lambda: Hypotheses.from_functions([bool, lambda x: 1 / x], [0, 1]), "h1.*division"),
        (lambda: Hypotheses.from_functions([abs], [1, 2]), "h0.*label 2"),
        (lambda: Hypotheses.thresholds(0), "at least 1"),
        (lambda: Hypotheses.thresholds([1, np.nan]), "finite"),
        (lambda: Hypotheses.thresholds(10**9), "too many"),
        (lambda: Hypotheses.intervals(5000), "too many"),
        (lambda: Hypotheses.conjunctions({"x": range(1000)}, 3), "too many.*fewer cuts"),
        (lambda: Hypotheses.stumps([1, 2]), "must be a table"),
        (lambda: Hypotheses.stumps({"a": [1], "b": [1, 2]}), "one length"),
        (lambda: Hypotheses.thresholds(3).index(-1), "not one of the class's 3 points"),
        (lambda: Hypotheses.thresholds(3).describe([1, 0, 0]), "no hypothesis"),
        (lambda: Hypotheses.thresholds(3).littlestone_dimension(budget=0), "budget"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises(ftpl.InputError, match=message):
        build()
