"""A step density as a table that a reader can follow."""

import math
from collections.abc import Callable
from itertools import pairwise, product

from verifiedml.derivations import terms as t
from verifiedml.derivations.refuter.indices import Indices, locate, span
from verifiedml.derivations.refuter.integrals import step_densities
from verifiedml.derivations.refuter.integrals.step_densities import CELLS, REACH, is_parameter
from verifiedml.derivations.refuter.matrices import Entries
from verifiedml.derivations.refuter.scalars import Scalar, is_zero, total


def tabulated(
    joint: t.JointDensity, rows: Entries, indices: Indices, shown: Callable[[Scalar], int | str]
) -> dict[str, int | str]:
    """Its value on each cell. One that moves with its parameters is given up to a factor."""
    conditions = [each for each in joint.conditions if not is_parameter(each)]
    has_parameters = bool(joint.parameters) or len(conditions) < len(joint.conditions)
    moves = has_parameters and not all(map(is_zero, rows[1::2]))
    names = [_cells(support, indices) for support in (*joint.variables, *conditions)]
    volumes = [step_densities.volumes_of(support, indices) for support in joint.variables]
    table: dict[str, int | str] = {}
    for given in product(range(CELLS), repeat=len(conditions)):
        places = {
            cells: 2 * step_densities.row(joint, cells + given)
            for cells in product(range(CELLS), repeat=len(volumes))
        }
        mass = total(
            (1 + rows[at] * rows[at]) * math.prod(v[c] for v, c in zip(volumes, cells, strict=True))
            for cells, at in places.items()
        )
        for cells, at in places.items():
            labels = [each[cell] for each, cell in zip(names, cells + given, strict=True)]
            if all(labels):
                key = " | ".join(
                    filter(None, map(", ".join, (labels[: len(cells)], labels[len(cells) :])))
                )
                formula = f"∝ 1 + ({shown(rows[at])} + {shown(rows[at + 1])}·s)^2"
                table[key] = formula if moves else shown((1 + rows[at] * rows[at]) / mass)
    return table | ({"s": "Σ j·(entry j of the parameters)"} if moves else {})


def _cells(support: t.Support, indices: Indices) -> list[str]:
    """In words. A cell that has no value is empty."""
    name = support.name
    if support.values:
        values = span(support.values, indices)
        listed = [values[cell::CELLS] for cell in range(CELLS)]
        return [f"{name} = {v[0]}{f', {v[1]}, …' if v[1:] else ''}" if v else "" for v in listed]
    is_vector = locate(support.shape[0], indices) > 1
    if support.is_discrete:
        return [
            f"{name} = {x}{'·ones' if is_vector else ''}" for x in step_densities.points(support)
        ]
    first, others = (f"{name}[1]", f" (others within ±{REACH})") if is_vector else (name, "")
    return [f"{first} in [{a}, {b}){others}" for a, b in pairwise(step_densities.cuts(support))]
