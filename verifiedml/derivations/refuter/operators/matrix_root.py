"""The symmetric positive semidefinite root of such a matrix."""

from verifiedml.derivations.refuter import matrices, spectra
from verifiedml.derivations.refuter.matrices import Entries
from verifiedml.derivations.refuter.operators import Operator
from verifiedml.derivations.refuter.powers import power
from verifiedml.derivations.refuter.scalars import (
    HALF,
    ZERO,
    Indeterminate,
    OutsideDomain,
    reciprocal,
    sign,
)


def _root(entries: Entries, order: int) -> Entries:
    """p(A), for Newton's form of the polynomial p that has p(λ) = √λ at each eigenvalue."""
    if not matrices.is_rational(entries):
        raise Indeterminate
    if list(entries) != matrices.transpose(entries, order):
        raise OutsideDomain("⪰ 0")
    nodes = spectra.eigenvalues(entries, order)
    if any(sign(node) < 0 for node in nodes):
        raise OutsideDomain("⪰ 0")
    differences = [power(node, HALF) for node in nodes]
    for level in range(1, len(nodes)):
        for k in reversed(range(level, len(nodes))):
            rise = differences[k] - differences[k - 1]
            differences[k] = rise * reciprocal(nodes[k] - nodes[k - level])
    root = [ZERO] * order**2
    for node, difference in zip(reversed(nodes), reversed(differences), strict=True):
        image = matrices.product(entries, root, order)
        root = [a - node * b for a, b in zip(image, root, strict=True)]
        root[:: order + 1] = [x + difference for x in root[:: order + 1]]
    return matrices.mirrored(root, order)


OPERATOR = Operator(
    "sqrtm", _root, lambda entries, order: spectra.work(entries, order) + 2 * order**4
)
