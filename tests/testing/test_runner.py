"""The runner must never call a claim tested without evidence."""

import math
import shlex
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import assume
from hypothesis import strategies as st

import verifiedml as vml
from verifiedml.testing import Check, claim, erratum, replay_claim, run_claim
from verifiedml.testing.checks import Violation
from verifiedml.testing.plain import decode, encode

INTEGERS = st.fixed_dictionaries({"n": st.integers(0, 10**6)})


def toy(function, instances=INTEGERS, **options):
    return claim("toy/claim", instances=instances, examples=30, **options)(function)


def agree(check, n):
    check.cvxpy.equal(n, n + 0.25, 1.0, "near", scale=1e6)


def give_up(check, n):
    agree(check, n)
    raise vml.Inconclusive("the solver stalled")


def test_counts_and_worst_ratio():
    seen = set()
    result = run_claim(toy(lambda check, n: (seen.add(n), agree(check, n))))
    assert (result.verdict, result.ok, result.worst_ratio) == ("tested", True, 0.25)
    assert result.instances == result.cross_checked == len(seen) >= 15


@pytest.mark.parametrize(
    "function",
    [
        pytest.param(lambda check, n: None, id="no check"),
        pytest.param(lambda check, n: check.equal(n, n, 0, ""), id="no cvxpy side"),
        pytest.param(lambda check, n: check.cvxpy.equal(0, 1, 2, "", scale=1), id="blunt"),
        pytest.param(
            lambda check, n: check.cvxpy.equal(0, 1, np.inf, "", scale=np.inf), id="endless"
        ),
        pytest.param(lambda check, n: check.cvxpy.equal([], [], 0, "", scale=1), id="empty"),
        pytest.param(lambda check, n: assume(False), id="all rejected"),
        pytest.param(give_up, id="solver failure"),
    ],
)
def test_no_evidence_is_unsupported(function):
    result = run_claim(toy(function))
    assert (result.verdict, result.ok, result.cross_checked) == ("unsupported", False, 0)


def test_repeats_and_pinned_instances_do_not_fill_the_quota():
    pinned = [{"n": n} for n in range(100, 200)]
    result = run_claim(toy(agree, INTEGERS.map(lambda i: {"n": i["n"] % 3}), pinned=pinned))
    assert result.verdict == "unsupported"
    assert "only 3 drawn instances" in result.message


def test_undecided_instances_are_counted_apart():
    result = run_claim(toy(lambda check, n: (agree if n % 2 else give_up)(check, n)))
    assert result.ok
    assert result.instances > result.cross_checked


def test_a_failure_is_shrunk_and_replays():
    failing = toy(lambda check, n: (agree(check, n), check.at_most(n, 1000, 0, "n is small")))
    result = run_claim(failing)
    assert (result.verdict, result.ok, result.witness) == ("refuted", False, {"n": 1001})
    *command, instance = shlex.split(result.replay)
    assert command == ["verifiedml", "verify", "toy/claim", "--replay"]
    assert replay_claim(failing, instance).message == result.message
    assert replay_claim(failing, '{"n": 5}').ok


def test_a_crash_fails_with_its_instance():
    result = run_claim(toy(lambda check, n: 1 / n))
    assert (result.verdict, result.witness) == ("unsupported", {"n": 0})
    assert "ZeroDivisionError" in result.message


def test_a_broken_strategy_fails():
    result = run_claim(toy(agree, INTEGERS.map(lambda instance: instance["typo"])))
    assert not result.ok
    assert "the strategy raised KeyError" in result.message


def test_the_seed_fixes_the_instances():
    def drawn(seed):
        seen = []
        run_claim(toy(lambda check, n: (seen.append(n), agree(check, n))), seed=seed)
        return seen

    drawn(1)  # Hypothesis picks up constants from the modules that a first run imports
    assert drawn(1) == drawn(1) != drawn(2)


@pytest.mark.parametrize(
    ("function", "verdict"),
    [
        (lambda check: check.as_printed(False, "no"), "refuted"),
        (lambda check: check.as_printed(True, "no"), "tested"),
        (lambda check: check.true(False, "a fact about the witness"), "unsupported"),
        (lambda check: 1 / 0, "unsupported"),
        (lambda check: None, "unsupported"),
    ],
)
def test_only_the_printed_statement_refutes_an_erratum(function, verdict):
    known = erratum("erratum/toy", witness={}, corrected_by=toy(agree))
    result = run_claim(known(function))
    assert (result.verdict, result.ok) == (verdict, verdict == "refuted")


@pytest.mark.parametrize("compare", [Check.equal, Check.at_most])
@pytest.mark.parametrize(
    "arguments",
    [
        (math.nan, 0, 1),
        (0, math.nan, 1),
        (0, 0, math.nan),
        (0, 0, -1),
        (math.inf, 0, 1e300),
        (1e-300, 0, 0),
        ([0, 2], [0, 0], 1),
        ([0, 0], [[0], [0]], 1),
    ],
)
def test_comparisons_fail(compare, arguments):
    with pytest.raises(Violation):
        compare(Check(), *arguments, "")


@pytest.mark.parametrize("compare", [Check.equal, Check.at_most])
def test_single_numbers_compare_as_arrays_do(compare):
    def outcome(*numbers):
        check = Check()
        try:
            compare(check, *numbers, "")
        except Violation as violation:
            return str(violation).removesuffix(" at index [0]")
        return check.count, check.worst_ratio, check.doubt

    values = [0, 0.0, 5e-324, 0.5, 1.0, -1.0, 1e308, -1e308, math.inf, -math.inf, math.nan]
    for numbers in product(values, repeat=3):
        assert outcome(*numbers) == outcome(*([number] for number in numbers)), numbers


def test_a_condition_must_be_a_bool():
    with pytest.raises(TypeError, match="not a bool"):
        Check().true([False], "")


def test_plain_data_keeps_every_value():
    instance = {
        "x": np.array([[0.1, 5e-324]]),
        "labels": np.array([0, 1]),
        "none": np.empty((0, 3)),
        "lam": Fraction(-1, 3),
        "A": None,
    }
    assert repr(decode(encode(instance))) == repr(instance)


def test_giving_up_on_most_of_the_domain_is_unsupported():
    mostly = toy(lambda check, n: (give_up if n % 6 else agree)(check, n))
    assert run_claim(mostly, examples=40).verdict == "unsupported"


def test_a_pinned_instance_must_be_decided():
    once = toy(lambda check, n: (agree if n >= 0 else give_up)(check, n), pinned=[{"n": -1}])
    assert (run_claim(once).verdict, run_claim(once).witness) == ("unsupported", {"n": -1})


def numbers(strategy):
    return st.fixed_dictionaries({"n": strategy})


def hold(check, n):
    check.true(n >= 0, "n is natural")


def test_a_claim_without_cvxpy_passes_only_if_it_says_so():
    assert "cross_check=False" in run_claim(toy(hold)).message
    waived = toy(hold, cross_check=False)
    result = run_claim(waived)
    assert (result.verdict, result.cross_checked) == ("tested", 0)
    assert result.instances >= 15
    assert replay_claim(waived, '{"n": 1}').ok
    assert replay_claim(waived, '{"n": -1}').verdict == "refuted"


@pytest.mark.parametrize(
    "function",
    [
        pytest.param(lambda check, n: None, id="no check"),
        pytest.param(lambda check, n: check.equal(0, 1, np.inf, ""), id="endless"),
        pytest.param(lambda check, n: check.equal([], [], 0, ""), id="empty"),
        pytest.param(lambda check, n: hold(check, n) if n == 0 else None, id="one instance"),
        pytest.param(lambda check, n: (hold(check, n), assume(False)), id="all rejected"),
        pytest.param(lambda check, n: (hold(check, n), n < 0)[1], id="returns its condition"),
        pytest.param(give_up, id="solver failure"),
    ],
)
def test_a_claim_without_cvxpy_still_needs_evidence(function):
    assert run_claim(toy(function, cross_check=False)).verdict == "unsupported"


@pytest.mark.parametrize(
    ("strategy", "size"),
    [
        (st.just(3), 1),
        (st.integers(2, 10), 9),
        (st.sampled_from([1, 2]) | st.sampled_from([2, 3]), 3),
        (st.integers(1, 12).filter(lambda n: n % 2), 6),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_a_small_domain_passes_once_it_is_exhausted(strategy, size, seed):
    result = run_claim(toy(agree, numbers(strategy), pinned=[{"n": 3}]), seed=seed, examples=250)
    assert (result.verdict, result.cross_checked) == ("tested", size), result.message


@pytest.mark.parametrize("largest", [40, 10**6])
@pytest.mark.parametrize("way", ["filter", "assume", "give up", "check nothing"])
def test_a_domain_that_is_mostly_set_aside_is_not_exhausted(largest, way):
    def is_kept(n):
        return n in (0, 7)

    function = {
        "filter": agree,
        "assume": lambda check, n: (assume(is_kept(n)), agree(check, n)),
        "give up": lambda check, n: (agree if is_kept(n) else give_up)(check, n),
        "check nothing": lambda check, n: agree(check, n) if is_kept(n) else None,
    }[way]
    strategy = st.integers(0, largest)
    strategy = strategy.filter(is_kept) if way == "filter" else strategy
    result = run_claim(toy(function, numbers(strategy)))
    assert result.verdict == "unsupported"
    assert ("draws were rejected" in result.message) == (way in ("filter", "assume"))


@pytest.mark.parametrize(
    ("instances", "words"),
    [
        (st.integers(), "must be a dictionary"),
        (st.just({1: 2}), "must be a dictionary"),
        (st.just({"m": 1}), "takes (check, n), but is given (check, m)"),
        (numbers(st.just({1})), "n = {1} is not plain data"),
        (numbers(st.floats()), "finite numbers"),
        (numbers(st.just([[1], []])), "rows differ in length"),
        (numbers(st.just([1, "a"])), "mixes strings and numbers"),
    ],
)
def test_an_unusable_instance_is_named(instances, words):
    result = run_claim(toy(lambda check, n: agree(check, 0), instances), examples=500)
    assert result.verdict == "unsupported"
    assert words in result.message


def test_an_unusable_pinned_instance_is_named():
    assert "is given (check, m)" in run_claim(toy(agree, pinned=[{"m": 1}])).message


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"id": " "}, "needs an id"),
        ({"instances": {"n": st.integers()}}, "must be a Hypothesis strategy"),
        ({"pinned": {"n": 1}}, "list of dictionaries"),
        ({"examples": 0}, "examples"),
    ],
)
def test_a_wrong_declaration_is_refused(options, words):
    with pytest.raises(vml.InvalidInput, match=words):
        claim(**{"id": "toy/claim", "instances": INTEGERS} | options)
