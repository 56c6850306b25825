"""The pytest plugin: each claim in a collected module is one test, and so is each derivation.

pytest loads this in every run, so it imports nothing more until there is something to check.
"""

from __future__ import annotations

import glob
import os
import sys
from pathlib import Path

import pytest

from verifiedml.derivations.suffixes import SUFFIXES
from verifiedml.errors import InvalidInput
from verifiedml.testing import DECLARED, TIMEOUT_SECONDS, WITNESS_FOLDER, has_directive

_DERIVATIONS = pytest.StashKey[set[Path]]()
STDERR = pytest.StashKey[int]()


def pytest_addoption(parser: pytest.Parser) -> None:
    option = parser.getgroup("verifiedml").addoption
    option("--vml-seed", type=int, default=0, help="seed for claims and steps (default 0)")
    option("--vml-examples", type=int, help="instances to check for each claim")
    option(
        "--vml-timeout",
        type=float,
        metavar="SECONDS",
        help=f"the time for one instance (default: the claim's own, or {TIMEOUT_SECONDS:g})",
    )
    option("--vml-replay", metavar="JSON", help="check only this instance of a claim")
    option(
        "--vml-witnesses",
        metavar="DIR",
        default=WITNESS_FOLDER,
        help=f"where witnesses are saved, to be replayed first (default {WITNESS_FOLDER})",
    )
    option("--vml-no-witnesses", action="store_true", help="neither replay nor save witnesses")
    option(
        "--vml-derivations",
        action="store_true",
        help="also collect each document that has a vml: directive",
    )
    option(
        "--vml-require",
        choices=["tested", "proved"],
        default="tested",
        help="the least verdict that passes a step of a collected derivation",
    )
    for format in ("json", "junit", "markdown", "html"):
        option(f"--vml-{format}", metavar="FILE", help=f"write verifiedml's {format} report")
    parser.addini("vml_derivations", "patterns of derivations to collect, from the rootdir", "args")


def pytest_configure(config: pytest.Config) -> None:
    options, here = config.option, config.invocation_params.dir
    if options.vml_examples is not None and options.vml_examples < 1:
        raise pytest.UsageError("--vml-examples must be at least 1")
    if options.vml_timeout is not None and not options.vml_timeout > 0:
        raise pytest.UsageError("--vml-timeout must be a positive number of seconds")
    # While a test runs, descriptor 2 is captured, and would be lost with the process.
    config.stash[STDERR] = os.dup(2)
    config.add_cleanup(lambda: os.close(config.stash[STDERR]))
    asked = {
        "json": options.vml_json,
        "junit": options.vml_junit,
        "markdown": options.vml_markdown,
        "html": options.vml_html,
    }
    paths = {format: here / path for format, path in asked.items() if path is not None}
    _add_derivations(config)
    if paths and not options.collectonly:
        from verifiedml.reporting import files, formats
        from verifiedml.testing.pytest_reports import Reporter

        inputs = [*(here / argument for argument in config.args), *config.stash[_DERIVATIONS]]
        try:
            files.protect(formats.REPORT, paths.values(), inputs)
        except InvalidInput as error:
            raise pytest.UsageError(str(error)) from None
        config.pluginmanager.register(Reporter(config, paths))  # type: ignore[arg-type]


def pytest_pycollect_makeitem(
    collector: pytest.Module | pytest.Class, name: str, obj: object
) -> list[pytest.Item] | None:
    if "verifiedml.testing.claims" not in sys.modules:
        return None
    from verifiedml.testing.loading import claims_in, stray_claims

    if not (claims := stray_claims(collector.module) if name == DECLARED else claims_in(obj)):
        return None
    from verifiedml.testing.pytest_items import ClaimItem

    return [ClaimItem.from_parent(collector, name=claim.id, claim=claim) for claim in claims]


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.File | None:
    if not _is_wanted(file_path, parent):
        return None
    from verifiedml.testing.pytest_items import DerivationFile

    return DerivationFile.from_parent(parent, path=file_path)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    if "verifiedml.testing.pytest_items" in sys.modules:
        from verifiedml.testing.pytest_items import without_repeats

        items[:] = without_repeats(items)


def _is_wanted(file: Path, parent: pytest.Collector) -> bool:
    config = parent.config
    if file in config.stash[_DERIVATIONS]:
        return True
    if file.suffix.lower() not in SUFFIXES:
        return False
    is_named, is_asked = parent.session.isinitpath(file), config.option.vml_derivations
    if is_named and is_asked:
        return True
    return (is_named or is_asked) and has_directive(file)


def _add_derivations(config: pytest.Config) -> None:
    """Find the files of `vml_derivations`, which need not lie under `testpaths`."""
    files = config.stash[_DERIVATIONS] = set()
    for pattern in config.getini("vml_derivations"):
        matches = glob.glob(pattern, root_dir=config.rootpath, recursive=True)  # noqa: PTH207
        if not matches:
            raise pytest.UsageError(f"vml_derivations: no file matches {pattern}")
        files.update(config.rootpath / os.path.normpath(match) for match in matches)
    if files and config.args_source == pytest.Config.ArgsSource.TESTPATHS:
        folders = [config.rootpath / argument for argument in config.args]
        config.args += sorted(str(f) for f in files if not any(map(f.is_relative_to, folders)))
