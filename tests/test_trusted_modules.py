"""The modules that a proof or a certificate trusts. To add one, review it and list it here."""

import ast
import sys
from pathlib import Path

import pytest

import verifiedml as vml

PACKAGE = Path(vml.__file__).parent

# `package.*` stands for every module of a package that has one for each operator, loss or penalty.
PROVER = """
    derivations.core derivations.core.algebra derivations.core.arithmetic derivations.core.axes
    derivations.core.components derivations.core.differentiation derivations.core.expressions
    derivations.core.guarded derivations.core.indices derivations.core.kernel
    derivations.core.blocks derivations.core.matrices derivations.core.matrix_rules
    derivations.core.induction derivations.core.series derivations.core.series_rules
    derivations.core.intervals derivations.stalling
    derivations.core.densities derivations.core.integration derivations.core.known_integrals
    derivations.core.lowering derivations.core.polynomials derivations.core.proof
    derivations.core.moves derivations.core.optima derivations.core.problems
    derivations.core.expectations derivations.core.independence derivations.core.moments
    derivations.core.outcomes derivations.core.probability
    derivations.operators.* derivations.steps derivations.terms
    derivations.building derivations.core.laws derivations.core.universals derivations.statements
    errors numerics.precision
"""
MOVES_OF_PROOFS = """
    derivations.theorems derivations.theorems.binding derivations.theorems.branches
    derivations.theorems.formulas derivations.theorems.goals derivations.theorems.instances
    derivations.theorems.moves derivations.theorems.satisfiability derivations.theorems.substitution
    derivations.theorems.finiteness derivations.building derivations.refusals
    derivations.statements derivations.steps derivations.terms
"""
CERTIFICATE_CHECKER = """
    linear.checker linear.checker.*
    linear.learner linear.losses.* linear.penalties.* linear.point linear.problem
    errors numerics.arrays numerics.balls numerics.definite numerics.elementary
    numerics.elimination numerics.environment numerics.exact numerics.precision numerics.products
    numerics.semidefinite numerics.sparse_balls numerics.sparse_rationals numerics.wide
"""
# The only untrusted imports. Each gives a guess that is then checked, or serves only the solvers.
APPROXIMATIONS = {
    "linear.losses.logistic": {"numerics.logspace"},
    "linear.penalties.matrix": {"numerics.factors", "numerics.inverses"},
    "linear.problem": {"numerics.factors"},
    "numerics.definite": {"numerics.factors"},
    "numerics.semidefinite": {"numerics.factors", "numerics.null_spaces"},
}
# For each: the package that it starts from, its modules, and the libraries that they import.
TRUSTED = {
    "prover": ("derivations.core", PROVER, {"flint", "z3"}),
    "moves of proofs": ("derivations.theorems", MOVES_OF_PROOFS, set()),
    "certificate checker": ("linear.checker", CERTIFICATE_CHECKER, {"flint", "numpy", "scipy"}),
}
# All that a tactic may take from the core. None of it can change a proof's state.
FOR_TACTICS = {
    "arithmetic": {"Query"},
    "integration": {"Combination", "Slope"},
    "known_integrals": {"depends_on"},
    "guarded": {"GuardedAlgebra"},
    "induction": {"Sequent", "free_variables", "index_bounds", "parts"},
    "kernel": {"Definite", "Kernel", "Theorem"},
    "matrices": {"Array"},
    "matrix_rules": {"INVERSES"},
    "lowering": {"Factors"},
    "proof": {"Toolkit"},
    "universals": {"UniversalLaw", "UniversalRules"},
}


def name_of(file):
    return ".".join(file.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__")


FILES = {name_of(file): file for file in PACKAGE.rglob("*.py")}


def modules_in(package):
    return {name for name in FILES if f"{name}.".startswith(f"{package}.")}


def imported_names(module):
    """Each as a dotted path, wherever in the file it is imported."""
    for node in ast.walk(ast.parse(FILES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{module} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def imported_modules(module):
    """Ours by their names within the package, and libraries by their top names."""
    for path in imported_names(module):
        top, _, name = path.partition(".")
        if top == "verifiedml":
            yield name if name in FILES else name.rpartition(".")[0] or top
        elif top not in sys.stdlib_module_names:
            yield top


def listed(names):
    return set().union(*(modules_in(n[:-2]) if n.endswith(".*") else {n} for n in names.split()))


def relied_on(module):
    return set(imported_modules(module)) - APPROXIMATIONS.get(module, set())


@pytest.mark.parametrize("part", TRUSTED)
def test_trusted_modules_import_nothing_untrusted(part):
    _, names, libraries = TRUSTED[part]
    trusted = listed(names)
    imports = {(module, other) for module in trusted for other in relied_on(module)}
    assert {pair for pair in imports if pair[1] not in trusted | libraries} == set()


@pytest.mark.parametrize("part", TRUSTED)
def test_the_list_is_complete_and_names_nothing_unused(part):
    package, names, libraries = TRUSTED[part]
    trusted = listed(names)
    used = set().union(*map(relied_on, trusted)) - libraries
    whole_packages = listed(" ".join(name for name in names.split() if name.endswith(".*")))
    assert trusted == modules_in(package) | used | whole_packages


def test_tactics_import_only_the_sealed_interface():
    ours = "verifiedml.derivations."
    allowed = {f"core.{module}.{name}" for module, names in FOR_TACTICS.items() for name in names}
    paths = {path for name in modules_in("derivations.tactics") for path in imported_names(name)}
    taken = {path.removeprefix(ours) for path in paths if path.startswith("verifiedml")}
    unrestricted = "core.expressions", "core.polynomials.", "steps.", "tactics.", "terms"
    unrestricted += ("building", "core.moves", "core.problems")  # Terms and moves are plain data.
    assert {path for path in taken if not path.startswith(unrestricted)} == allowed
