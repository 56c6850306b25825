"""One certificate for an estimator, from those of the problems that it was restated as."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from verifiedml.linear.certificate import Certificate
from verifiedml.linear.checker.enclosure import Bounds
from verifiedml.linear.estimators.fit import Fit
from verifiedml.linear.kkt import KKTResiduals
from verifiedml.numerics.arrays import Floats
from verifiedml.numerics.balls import above, below, norm_bounds, sum_above

_MASKS = "zero", "nonzero", "at_bound", "inside_bounds"


def in_own_terms(fit: Fit, certificate: Certificate) -> Certificate:
    """Without the columns and rows that were added to state the estimator's objective."""
    certificate = replace(certificate, held_fixed=fit.objective.held_fixed)
    if fit.copies > 1:
        multipliers = certificate.kkt.multipliers.reshape(fit.copies, -1).sum(axis=0)
        certificate = replace(certificate, kkt=replace(certificate.kkt, multipliers=multipliers))
    if fit.has_reference_class:
        return _with_reference_class(certificate, len(fit.w))
    return _without_added_columns(fit, certificate) if fit.added_columns else certificate


def _with_reference_class(certificate: Certificate, classes: int) -> Certificate:
    """Of a minimiser's shifts, the one with a first row of 0 is at most √K times the farther."""
    lower, upper = certificate.distance
    distance = lower, above(upper * math.sqrt(classes))
    certificate = replace(certificate, distance=distance, w_distance=distance)
    if certificate.exists:  # the shifts are no longer a reason for several minimisers
        certificate = replace(certificate, unique=None, reason="")
    return _of_weights(certificate, slice(1, None))


def _without_added_columns(fit: Fit, certificate: Certificate) -> Certificate:
    own = slice(-fit.added_columns)
    restated = _of_weights(certificate, own)
    if fit.objective.intercept_scaling is None:  # an offset's weight is exact, and not the model's
        return replace(restated, norm=norm_bounds(np.append(fit.w[own], fit.b or 0.0))[0])
    if certificate.optimal_w is None:
        return restated
    (low, high), most = certificate.optimal_w, certificate.distance[1]
    return replace(
        restated,
        w_distance=_distance_to_point_in(low[own], high[own], fit.w[own], most),
        b_distance=_distance_to_point_in(low[-1:], high[-1:], fit.w[-1:], most),
        optimal_b=(float(low[-1]), float(high[-1])),
    )


def _of_weights(certificate: Certificate, kept: slice) -> Certificate:
    ends, masks = certificate.optimal_w, {n: getattr(certificate, n)[kept] for n in _MASKS}
    return replace(certificate, optimal_w=ends and (ends[0][kept], ends[1][kept]), **masks)


def _distance_to_point_in(low: Floats, high: Floats, start: Floats, most: float) -> Bounds:
    nearest = below(np.maximum(low - start, start - high))
    farthest = above(np.maximum(high - start, start - low))
    return norm_bounds(nearest)[0], min(norm_bounds(farthest)[1], most)


def combined(parts: list[Certificate]) -> Certificate:
    """For the sum of objectives that share no variable. Its minimisers are the parts' product."""
    if len(parts) == 1:
        return parts[0]
    exists = _all(part.exists for part in parts)
    ends = [part.optimal_w for part in parts if part.optimal_w]
    optimal_w = _joined([low for low, _ in ends]), _joined([high for _, high in ends])
    masks = {name: _joined([getattr(part, name) for part in parts]) for name in _MASKS}
    residuals = [part.kkt for part in parts]
    return Certificate(
        distance=_norm(part.distance for part in parts),
        w_distance=_norm(part.w_distance for part in parts),
        b_distance=_norm(part.b_distance for part in parts),
        objective_gap=sum_above(np.array([part.objective_gap for part in parts])),
        unique=_all(part.unique for part in parts),
        exists=exists,
        optimal_b=(
            min(part.optimal_b[0] for part in parts),
            max(part.optimal_b[1] for part in parts),
        ),
        kkt=KKTResiduals(
            max(kkt.stationarity for kkt in residuals),
            max(kkt.intercept for kkt in residuals),
            max(kkt.feasibility for kkt in residuals),
            sum(kkt.complementarity for kkt in residuals),
            np.vstack([kkt.multipliers for kkt in residuals]),
        ),
        **masks,
        optimal_w=optimal_w if len(ends) == len(parts) else None,
        norm=norm_bounds(np.array([part.norm for part in parts]))[0],
        reason="; ".join(
            f"for output {output}, {part.reason or 'there are several'}"
            for output, part in enumerate(parts)
            if (part.reason or part.unique is False) and (exists is not False or not part.exists)
        ),
        held_fixed=" and ".join(sorted({part.held_fixed for part in parts} - {""})),
    )


def _joined(arrays: list[Any]) -> Any:
    """A row for each output, or end to end if each has its own features or classes."""
    if len({array.shape for array in arrays}) > 1:
        return np.concatenate([array.ravel() for array in arrays])
    return np.array(arrays)


def _norm(parts: Iterable[Bounds]) -> Bounds:
    lower, upper = np.array(list(parts)).T
    return math.inf if math.inf in lower else norm_bounds(lower)[0], norm_bounds(upper)[1]


def _all(answers: Iterable[bool | None]) -> bool | None:
    """In three-valued logic."""
    given = set(answers)
    return False if False in given else None if None in given else True
