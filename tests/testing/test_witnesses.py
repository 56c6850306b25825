import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import assume
from hypothesis import strategies as st
from theorem_files import toy, write

from verifiedml import InvalidInput
from verifiedml.reporting import ClaimResult
from verifiedml.testing import claim
from verifiedml.testing.rounds import ClaimRound, run_round
from verifiedml.testing.witnesses import Store

STORED = Path(__file__).parents[1] / "stored"
RARE = 123_456_789_012


def declared(function, id="toy", largest=100, **more):
    instances = st.fixed_dictionaries({"n": st.integers(0, largest)})
    return claim(id, instances=instances, examples=10, cross_check=False, **more)(function)


def rarely_fails(check, n):
    check.true(n != RARE, "n is ordinary")


def failure(**witness):
    return ClaimResult(id="toy", verdict="refuted", witness=witness)


@pytest.fixture
def store(tmp_path):
    return Store(Path("saved"), tmp_path)


def run(claim, store):
    return run_round(claim, ClaimRound(claim.id, 0, None, saved=store.read(claim)))


def test_a_saved_witness_is_checked_first(store):
    rare = declared(rarely_fails)
    assert run(rare, store).result.ok
    store.save(rare, failure(n=RARE))
    outcome = run(rare, store)
    assert (outcome.result.verdict, outcome.result.witness) == ("refuted", {"n": RARE})
    assert (outcome.result.instances, outcome.has_new_witness) == (0, False)


def test_a_fixed_fault_passes_with_the_same_counts(store):
    fixed = declared(lambda check, n: check.true(True, "fine"))
    before = run(fixed, store).result
    store.save(declared(rarely_fails), failure(n=RARE))
    outcome = run(fixed, store)
    assert replace(outcome.result, seconds=0) == replace(before, seconds=0)
    assert outcome.notes == ("toy no longer fails on 1 saved witness.",)


def test_after_an_edit_a_failing_witness_neither_passes_nor_refutes(store, tmp_path):
    store.save(declared(rarely_fails, largest=10**15), failure(n=RARE))
    narrowed = declared(rarely_fails)
    outcome = run(narrowed, store)
    assert (outcome.result.verdict, outcome.has_new_witness) == ("unsupported", False)
    (tmp_path / outcome.result.message.partition("delete ")[2]).unlink()
    assert run(narrowed, store).result.ok


def test_after_an_edit_fresh_instances_can_still_refute(store):
    store.save(declared(rarely_fails, largest=10**15), failure(n=RARE))
    outcome = run(declared(lambda check, n: check.true(n < 3, "small")), store)
    assert (outcome.result.verdict, outcome.result.witness) == ("refuted", {"n": 3})
    assert outcome.has_new_witness


def test_a_witness_outside_the_claim_is_passed_over(store):
    store.save(declared(rarely_fails), failure(n=RARE))
    store.save(declared(rarely_fails), failure(m=1))
    outcome = run(declared(lambda check, n: assume(n < 1000) and rarely_fails(check, n)), store)
    assert outcome.result.ok
    assert "does not fit the arguments" in outcome.notes[0]


def test_a_pinned_instance_is_not_saved(store):
    outcome = run(declared(rarely_fails, pinned=[{"n": RARE}]), store)
    assert (outcome.result.verdict, outcome.has_new_witness) == ("refuted", False)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:40], "not a JSON object"),
        (lambda text: b"[]", "not a JSON object"),
        (lambda text: b"\0" + text, "not text"),
        (lambda text: text.replace(b'"format": 1', b'"format": 2'), "its format is 2"),
        (lambda text: text.replace(b'"toy"', b'"other"'), "belongs to the claim 'other'"),
        (lambda text: text.replace(b'"instance"', b'"x"'), "lacks the field 'instance'"),
        (lambda text: text.replace(b'{"n": 5}', b"5"), "plain data"),
        (lambda text: text.replace(b'{"n": 5}', b'{"n": NaN}'), "plain data"),
    ],
)
def test_a_damaged_file_fails_its_claim_and_is_kept(store, tmp_path, damage, cause):
    rare = declared(rarely_fails)
    store.save(rare, failure(n=5))
    (file,) = tmp_path.rglob("*.json")
    file.write_bytes(damage(file.read_bytes()))
    result = run(rare, store).result
    assert result.verdict == "unsupported"
    assert cause in result.message
    assert file.name in result.message
    assert file.exists()


def test_any_id_gets_a_folder_of_its_own(store, tmp_path):
    ids = ["../../up", "/root", "a/b", "a-b", "A/B", "λ", "μ", "con", "x" * 999, "a\0\n:*"]
    claims = [declared(rarely_fails, id) for id in ids]
    for n, one in enumerate(claims):
        store.save(one, failure(n=n))
    assert len({folder.name.lower() for folder in (tmp_path / "saved").iterdir()}) == len(ids)
    for n, one in enumerate(claims):
        assert [json.loads(w.instance) for w in store.read(one).witnesses] == [{"n": n}]


def test_writers_do_not_lose_each_others_witnesses(tmp_path):
    rare = declared(rarely_fails)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: Store(tmp_path, tmp_path).save(rare, failure(n=n)), range(40)))
    assert len(Store(tmp_path, tmp_path).read(rare).witnesses) == 40


def test_a_folder_that_cannot_be_written_costs_only_the_witness(tmp_path):
    (tmp_path / "file").touch()
    store, rare = Store(Path("file/saved"), tmp_path), declared(rarely_fails)
    assert "is not saved: cannot write" in store.save(rare, failure(n=1))
    assert run(rare, store).result.ok
    with pytest.raises(InvalidInput, match="not a folder"):
        Store(Path("file"), tmp_path)


def test_a_stored_witness_opens_whole(tmp_path):
    seen = []

    def record(check, lam, X, none, name, penalty):
        seen.append((lam, X.tolist(), none.shape, name, penalty))
        check.true(False, "it still fails")

    shutil.copytree(STORED / "witnesses-format-1", tmp_path / "saved")
    stored = claim("Stored/witness", instances=st.nothing())(record)
    assert not run(stored, Store(Path("saved"), tmp_path)).result.ok
    assert seen == [(Fraction(1, 3), [[0.1, 5e-324], [-2.0, 1e308]], (0, 3), "λ", None)]


def test_verify_and_pytest_share_witnesses(cli, pytester, tmp_path):
    body = "check.true(n < 5 or not os.path.exists('broken'), 'small'); print(n, file=log)"
    write(tmp_path / "test_a.py", "import os\nlog = open('log', 'w', 1)\n", toy(body=body))
    (tmp_path / "broken").touch()
    assert cli("verify", "test_a.py", "--no-witnesses").returncode == 1
    assert not (tmp_path / ".verifiedml").exists()
    assert "is saved as" in cli("verify", "test_a.py").stdout

    shutil.copytree(tmp_path, pytester.path, dirs_exist_ok=True)
    pytester.runpytest_subprocess().stdout.fnmatch_lines(["*It is the saved witness*"])
    shutil.rmtree(pytester.path / ".verifiedml")
    pytester.runpytest_subprocess().assert_outcomes(failed=1)

    (tmp_path / "broken").unlink()
    done = cli("verify", "test_a.py", "--witnesses", pytester.path / ".verifiedml/witnesses")
    assert done.returncode == 0
    assert (tmp_path / "log").read_text().split()[:2] == ["5", "0"]
