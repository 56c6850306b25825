"""The families of an audit, as strategies."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
from hypothesis import strategies as st

from verifiedml.auditing.cases import Case
from verifiedml.auditing.contract import Contract, Declared, require_positive
from verifiedml.auditing.families import chosen_families
from verifiedml.auditing.tolerances import DEFAULT_TOLERANCE


def audit_cases(
    families: Sequence[str] | str | None = None,
    *,
    tolerance: float = DEFAULT_TOLERANCE,
    **declared: Unpack[Declared],
) -> st.SearchStrategy[Case]:
    """Instances with certified optima, which shrink to few rows and features.

    The arguments are those of `audit`. Without `families`, it draws from the ordinary ones that
    the declared input allows.
    """
    require_positive(tolerance, "tolerance")
    asked = families is not None  # to name a family is to take its input
    contract = Contract.of({"weights": asked, "sparse": asked, "float32": asked}, declared)
    chosen = [
        family
        for family in chosen_families(families, contract)
        if asked or not (family.is_harsh(contract) or family.shapes or family.only_with)
    ]

    @st.composite
    def attempts(draw: st.DrawFn) -> Case | None:
        family = draw(st.sampled_from(chosen))
        family = draw(st.sampled_from(family.members(contract)))
        is_wide = family.rows < family.features
        rows = draw(st.integers(4, family.rows * 5 // 4))
        features = draw(st.integers(rows + 1 if is_wide else 1, family.features))
        rng = np.random.default_rng(draw(st.integers(0, 2**32)))
        return family.draw(contract, rng, rows, features, tolerance)

    return attempts().filter(bool)  # type: ignore[return-value]
