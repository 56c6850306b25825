"""Finds for each mutant a test that fails on it, at a small cost in CPU time.

Tests run in forks of one process that has collected them. A mutant first meets its likeliest
killers alone. Those still alive then meet all their other tests in groups, and a group that fails
is bisected. Only a failure with one mutant alone is a kill, so mutants that mask each other can
lower the rate but not raise it.
"""

import gc
import math
import os
import pickle
import resource
import signal
import time
import traceback
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from functools import cache
from multiprocessing import Pipe
from pathlib import Path

import coverage
import numpy as np
import pytest
from mutation_operators import install

GROUP_SIZE = 100
TESTS_PER_BASELINE = 100
COLD_START = 0.3  # CPU seconds that the first test of a fork takes longer
MAX_MEMORY = 6 << 30
_FAILED, _BROKEN = 1, 70


@dataclass
class Baseline:
    """One test on the unchanged code: its CPU time, and each file's digest and executed lines."""

    seconds: float
    digests: dict
    lines: dict


@dataclass
class Fate:
    digest: int
    killer: str | None = None
    hung: bool = False
    passed: set = field(default_factory=set)
    former_killer: str | None = None


@dataclass
class Stop:
    """The test at which a run ended, and after how long."""

    test: str
    seconds: float
    timed_out: bool


class Forks:
    """Runs collected tests in child processes. As a pytest plugin, it ends a child that fails."""

    def __init__(self, session):
        self.items = {item.nodeid: item for item in session.items}
        session.config.pluginmanager.register(self)
        gc.freeze()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, call):
        if call.excinfo and not call.excinfo.errisinstance(pytest.skip.Exception):
            os._exit(_FAILED)  # before pytest spends time on the traceback

    def baselines(self, tests, files, limit):
        """What the tests do in these files, up to the first that takes `limit` seconds.

        They share a process, since starting one costs several times as much as most tests.
        """

        def measure(send):
            def finish(*_):
                signal.setitimer(signal.ITIMER_PROF, 0)
                seconds = dict(zip(tests, np.diff([*starts, time.process_time()]), strict=False))
                data, lines = tracer.get_data(), defaultdict(dict)
                for path in files:
                    for line, users in data.contexts_by_lineno(os.path.realpath(path)).items():
                        for test in users:
                            lines[test].setdefault(path, set()).add(line)
                for test, spent in seconds.items():
                    digests = {path: digest(path) for path in (*lines[test], test.split("::")[0])}
                    send((test, Baseline(float(spent), digests, lines[test])))
                os._exit(0)

            tracer = coverage.Coverage(data_file=None, config_file=False, include=files)
            tracer.set_option("run:disable_warnings", ["no-data-collected"])
            tracer.start()
            signal.signal(signal.SIGPROF, finish)
            starts = []
            for test in tests:
                tracer.switch_context(test)
                starts.append(time.process_time())
                signal.setitimer(signal.ITIMER_PROF, limit)
                self._run(test)
                signal.setitimer(signal.ITIMER_PROF, 0)
            finish()

        messages, _, _ = _in_child(measure)
        if not messages:
            pytest.exit(f"a test from {tests[0]} on fails without any mutant", returncode=2)
        return dict(messages)

    def run(self, mutants, limits, budget=math.inf):
        """The tests that pass in turn, the `Stop` after them if any, and the CPU time spent.

        Each test has its limit of CPU time, and none starts once the budget is spent.
        """

        def work(send):
            resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
            try:
                install(mutants)
            except Exception:  # it would fail on import
                os._exit(_FAILED)
            for test, limit in limits.items():
                send(time.process_time())
                signal.setitimer(signal.ITIMER_PROF, limit)
                self._run(test)
                signal.setitimer(signal.ITIMER_PROF, 0)
                if time.process_time() > budget:
                    break

        starts, status, seconds = _in_child(work)
        tests, at = list(limits), max(len(starts) - 1, 0)
        if status == 0:
            return tests[: len(starts)], None, seconds
        stop = Stop(tests[at], seconds - sum(starts[-1:]), status == -signal.SIGPROF)
        return tests[:at], stop, seconds

    def _run(self, test):
        item = self.items[test]
        item.ihook.pytest_runtest_protocol(item=item, nextitem=None)


def _in_child(work):
    """What `work` sends, its exit status and its CPU time."""
    reader, writer = Pipe(duplex=False)
    if not (child := os.fork()):
        try:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            work(writer.send)
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            os._exit(_BROKEN)
    writer.close()
    messages = []
    with reader:
        try:
            while True:
                messages.append(reader.recv())
        except EOFError:
            _, status, usage = os.wait4(child, 0)
    status = os.waitstatus_to_exitcode(status)
    if status in (_BROKEN, -signal.SIGINT, -signal.SIGTERM):
        pytest.exit("a child process was stopped by something other than its tests", returncode=2)
    return messages, status, usage.ru_utime + usage.ru_stime


@cache
def digest(path):
    return zlib.crc32(Path(path).read_bytes()) if Path(path).exists() else None


class Ledger:
    """Baselines by test and fates by mutant, kept in a file so that a run can be resumed."""

    def __init__(self, path):
        self.path, self._saved = path, time.monotonic()
        self.baselines, self.fates = pickle.loads(path.read_bytes()) if path.exists() else ({}, {})

    def fate(self, mutant):
        if mutant.name not in self.fates or self.fates[mutant.name].digest != mutant.digest:
            self.fates[mutant.name] = Fate(mutant.digest)
        return self.fates[mutant.name]

    def forget_all_but(self, tests):
        """Keeps what these tests showed, unless they or the modules that they ran changed."""
        for test, known in list(self.baselines.items()):
            if test not in tests or any(digest(path) != old for path, old in known.digests.items()):
                del self.baselines[test]
        for fate in self.fates.values():
            fate.passed &= self.baselines.keys()
            if fate.killer and fate.killer not in self.baselines:
                fate.former_killer, fate.killer, fate.hung = fate.killer, None, False

    def save(self, *, unless_within=0):
        if time.monotonic() - self._saved >= unless_within:
            draft = self.path.with_suffix(".draft")
            draft.write_bytes(pickle.dumps((self.baselines, self.fates)))
            draft.replace(self.path)
            self._saved = time.monotonic()


class Hunt:
    """A test that takes more than `cut` CPU seconds is stopped there, and counts as passed."""

    def __init__(self, forks, ledger, files, cut):
        self.forks, self.ledger, self.baselines = forks, ledger, ledger.baselines
        self.cut, self.solo = cut, min(cut, 1.5)
        self.kills, self.tries = Counter(), Counter()
        ledger.forget_all_but(forks.items)
        while new := [test for test in forks.items if test not in self.baselines]:
            # Twice the cut, since tracing is slow.
            self.baselines.update(forks.baselines(new[:TESTS_PER_BASELINE], files, 2 * cut))
            ledger.save(unless_within=20)

    def settle(self, mutants):
        """Runs until each mutant is killed, or has passed every test that reaches it."""
        for mutant in mutants:
            if self._waiting(mutant):
                self._alone(mutant)
        alive = [mutant for mutant in mutants if self._waiting(mutant)]
        # Dealt out in turn, so that changes to one statement seldom share a group.
        alive.sort(key=lambda mutant: (mutant.path, mutant.line))
        count = math.ceil(len(alive) / GROUP_SIZE)
        for start in range(count):
            print(f"group {start + 1} of {count}, of {len(alive)} mutants in all", flush=True)
            self._together(alive[start::count])
        self.ledger.save()
        self._control(mutants)

    def _control(self, mutants):
        """The killers must pass when every definition is installed again with no change."""
        unchanged = [replace(mutant, new=mutant.holder[mutant.slot]) for mutant in mutants]
        killers = sorted({self.ledger.fate(mutant).killer for mutant in mutants} - {None})
        while killers:
            passed, stop, _ = self.forks.run(
                unchanged, {test: self._limit(test) for test in killers}
            )
            if stop and not self._was_cut(stop):
                pytest.exit(f"{stop.test} fails without any change", returncode=2)
            killers = killers[len(passed) + 1 :]

    def _waiting(self, mutant):
        """The tests that reach a living mutant and have not run on it."""
        fate = self.ledger.fate(mutant)
        return [
            test
            for test in (() if fate.killer else self.forks.items)
            if test not in fate.passed and self._reaches(test, mutant)
        ]

    def _reaches(self, test, mutant):
        executed = self.baselines[test].lines.get(mutant.path)
        return executed and (mutant.lines is None or not executed.isdisjoint(mutant.lines))

    def _promise(self, test, mutant):
        """An estimate of kills a second, from the test's record in this file and function."""
        if test == self.ledger.fate(mutant).former_killer:
            return math.inf
        chance = 0.1
        for scope in _scopes(mutant):
            chance = (self.kills[scope, test] + 2 * chance) / (self.tries[scope, test] + 2)
        return chance / (min(self.baselines[test].seconds, self.solo) + 0.01)

    def _is_cut(self, test):
        return self.baselines[test].seconds > self.cut

    def _was_cut(self, stop):
        return stop.timed_out and self._is_cut(stop.test)

    def _limit(self, test):
        return self.cut if self._is_cut(test) else 5 * self.baselines[test].seconds + 2

    def _alone(self, mutant):
        tests = sorted(self._waiting(mutant), key=lambda test: -self._promise(test, mutant))
        left = self.solo
        while tests and left > 0:
            limits = dict.fromkeys(tests, 0.7 * self.solo)
            passed, stop, seconds = self._run([mutant], limits, left)
            tried = tests[: len(passed) + bool(stop)]
            self.tries.update((scope, test) for scope in _scopes(mutant) for test in tried)
            if stop and not stop.timed_out:
                return self._kill(mutant, stop)
            tests, left = tests[len(tried) :], left - seconds
        return None

    def _together(self, group):
        while waiting := {test for mutant in group for test in self._waiting(mutant)}:
            tests = sorted(waiting, key=lambda test: (self.baselines[test].seconds, test))
            stop = self._failure(group, tests)
            if stop and len(group) == 1:
                self._kill(group[0], stop)
            elif stop and not self._find_culprit(group, stop):
                self._split(group, stop.test)
            group = [mutant for mutant in group if not self.ledger.fate(mutant).killer]

    def _find_culprit(self, group, stop):
        """Bisects, giving each half little more time than the whole took to fail."""
        suspects = [mutant for mutant in group if self._reaches(stop.test, mutant)]
        enough = 1.5 * min(stop.seconds, self.baselines[stop.test].seconds) + COLD_START
        while len(suspects) > 1:
            half, rest = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
            _, again, _ = self._run(half, {stop.test: enough})
            suspects = half if again and (stop.timed_out or not again.timed_out) else rest
        again = self._failure(suspects, [stop.test])
        if again and suspects:
            self._kill(suspects[0], again)
        return again and suspects

    def _split(self, group, test):
        """Settles one test for a group that fails it with no plain culprit."""
        group = [mutant for mutant in group if test in self._waiting(mutant)]
        for half in filter(None, (group[::2], group[1::2])):
            stop = self._failure(half, [test])
            if stop and len(half) == 1:
                self._kill(half[0], stop)
            elif stop:
                self._split(half, test)

    def _failure(self, mutants, tests):
        """Runs the tests until one fails, hangs or is cut; returns a `Stop` for the first two."""
        _, stop, _ = self._run(mutants, {test: self._limit(test) for test in tests})
        if not (stop and self._was_cut(stop)):
            return stop
        for mutant in mutants:
            self.ledger.fate(mutant).passed.add(stop.test)
        return None

    def _run(self, mutants, limits, budget=math.inf):
        passed, stop, seconds = self.forks.run(mutants, limits, budget)
        for mutant in mutants:
            self.ledger.fate(mutant).passed.update(passed)
        self.ledger.save(unless_within=20)
        return passed, stop, seconds

    def _kill(self, mutant, stop):
        self.ledger.fates[mutant.name] = Fate(mutant.digest, stop.test, stop.timed_out)
        self.kills.update((scope, stop.test) for scope in _scopes(mutant))


def _scopes(mutant):
    return mutant.path, (mutant.path, mutant.function)
