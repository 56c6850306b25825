"""Solvers that can be asked for fits: Python objects, and programs in any language."""

from __future__ import annotations

import contextlib
import itertools
import pickle
import shlex
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, Literal

import cloudpickle

from verifiedml.auditing import command_line, protocol
from verifiedml.auditing.blame import summary
from verifiedml.auditing.calls import EstimatorCall, FunctionCall, attempt
from verifiedml.auditing.cases import Case
from verifiedml.auditing.contract import Contract
from verifiedml.auditing.instances import Effort, Reply
from verifiedml.auditing.origins import Origin, can_be_imported_again, is_installed
from verifiedml.auditing.trials import Trial
from verifiedml.errors import InvalidInput
from verifiedml.workers.child import Child, Children, Died, read_pickle

_LOADING_SECONDS = 300
_LONGEST_LINE = 2**24
_IN_PROCESS = "pass isolate=False to run it in this process"


class AuditedSolver(ABC):
    """Keeps a child process for each thread that asks, and replaces those that die.

    Attributes:
        efforts: those at which it can run, from the least to the greatest.
    """

    efforts: tuple[Effort, ...] = ("audited",)

    def __init__(self, name: str, contract: Contract, timeout: float) -> None:
        self.name, self.contract, self.timeout = name, contract, timeout
        self._children = Children()

    def trial(self, case: Case, harsh: bool = False) -> Trial:
        """The solver's reply, whatever it does."""
        return Trial(case, self._fit(case), harsh)

    def _fit(self, case: Case) -> Reply:
        try:
            with self._children.borrowed(self._start) as child:
                return self._ask(child, case)
        except Died as death:
            # Settings that the audit has tightened can make a sound solver slow.
            is_tightened = "default" in self.efforts and case.instance.effort != "default"
            status: Any = "unconverged" if death.timed_out and is_tightened else "crashed"
            return Reply(status, str(death), fatal=True, timed_out=death.timed_out)

    def close(self) -> None:
        """Stop every child, also in the middle of a fit."""
        self._children.close()

    @abstractmethod
    def _start(self) -> Child: ...

    @abstractmethod
    def _ask(self, child: Child, case: Case) -> Reply: ...

    def __getstate__(self) -> dict[str, Any]:
        """A cluster gets the call only as its pickle."""
        return {name: value for name, value in vars(self).items() if name != "call"}


class PythonSolver(AuditedSolver):
    """A function or an estimator, in a process of its own unless told otherwise."""

    def __init__(
        self,
        name: str,
        contract: Contract,
        timeout: float,
        call: FunctionCall | EstimatorCall,
        origin: Origin | None,
        *,
        runs: Literal["here", "in a child", "on a cluster"],
    ) -> None:
        super().__init__(name, contract, timeout)
        self.call, self.origin, self.efforts = call, origin, tuple(call.efforts)
        self._pickle = None if runs == "here" else _pickled(call, shares_files=runs == "in a child")
        self._path = list(sys.path)

    @property
    def is_isolated(self) -> bool:
        """Whether it runs in other processes."""
        return self._pickle is not None

    def here(self) -> PythonSolver:
        """The same solver, run in this process."""
        return PythonSolver(
            self.name, self.contract, self.timeout, self.call, self.origin, runs="here"
        )

    def _fit(self, case: Case) -> Reply:
        if self.is_isolated:
            return super()._fit(case)
        return attempt(self.call, case.instance, case.task.shape)

    def _start(self) -> Child:
        # -P: a file of the user's must not shadow a module before the user's path is in place.
        command = [sys.executable, "-P", "-m", "verifiedml.auditing.host"]
        child = self._children.spawn(command, quiet=True)
        path = self._path if set(self._path) <= set(sys.path) else [*sys.path, *self._path]
        try:
            problem = child.ask(pickle.dumps((path, self._pickle)), read_pickle, _LOADING_SECONDS)
        except Died as death:
            problem = str(death)
        if problem:
            raise InvalidInput(f"a new process cannot load {self.name} ({problem}); {_IN_PROCESS}")
        return child

    def _ask(self, child: Child, case: Case) -> Reply:
        question = pickle.dumps((case.instance, case.task.shape))
        reply: Reply = child.ask(question, read_pickle, self.timeout)
        return reply


class CommandSolver(AuditedSolver):
    """A program that speaks the protocol. No shell reads its command."""

    def __init__(self, command: str | Sequence[str], contract: Contract, timeout: float) -> None:
        words = command_line.split(command) if isinstance(command, str) else command
        if not words:
            raise InvalidInput("the command is empty")
        self.command = [str(word) for word in words]
        self.folder = str(Path.cwd())
        super().__init__(shlex.join(self.command), contract, timeout)

    def _start(self) -> Child:
        return self._children.spawn(self.command, quiet=True)

    def _ask(self, child: Child, case: Case) -> Reply:
        for earlier in case.instance.earlier:
            self._ask(child, replace(case, instance=earlier))
            if not child.is_alive:
                raise Died(f"it took all of {self.timeout:g} s on the earlier fit", timed_out=True)
        id = str(next(_REQUEST_NUMBERS))
        question = protocol.line(protocol.request(id, case)).encode()
        try:
            fields = child.ask(question, _next_object, self.timeout)
            if str(fields.get("id", id)) != id:
                raise InvalidInput(
                    f"it has the id {fields['id']!r:.40}, but the request had {id!r}"
                )
        except Died as death:
            if death.timed_out:
                raise Died(f"{death}; does it flush after each line?", timed_out=True) from None
            raise
        except InvalidInput as error:
            child.close()  # its later lines cannot be matched to requests
            raise Died(f"its answer cannot be read: {error}") from None
        return protocol.reply(fields, case)


_REQUEST_NUMBERS = itertools.count(1)


def _next_object(output: IO[bytes]) -> dict[str, Any]:
    while text := output.readline(_LONGEST_LINE):
        if (fields := protocol.parsed(text.decode("utf-8-sig", errors="replace"))) is not None:
            return fields
    raise EOFError


def _pickled(call: FunctionCall | EstimatorCall, *, shares_files: bool) -> bytes:
    """The child imports the user's module if it can, so that its set-up runs, or gets a copy."""
    module = sys.modules.get(getattr(getattr(call.subject, "func", call.subject), "__module__", ""))
    file = getattr(module, "__file__", None) or ""
    if (
        module
        and file.endswith(".py")
        and not (is_installed(file) or (shares_files and can_be_imported_again(module)))
        and module.__name__ not in cloudpickle.list_registry_pickle_by_value()
    ):
        cloudpickle.register_pickle_by_value(module)
        try:
            with contextlib.suppress(Exception):  # such as a global that holds a C library
                return bytes(cloudpickle.dumps(call))
        finally:
            cloudpickle.unregister_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(call))
    except Exception as error:
        problem = summary(error)
        raise InvalidInput(f"the solver cannot be pickled ({problem}); {_IN_PROCESS}") from None
