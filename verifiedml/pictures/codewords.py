"""The simplex codewords of two, three and four classes."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from scipy.spatial.transform import Rotation

from verifiedml import multiclass
from verifiedml.reporting.drawing import Mark, Panel

TITLE = "Simplex codewords"
CAPTION = (
    "Each of the M classes has a unit vector. The closest pair has a squared distance of at most "
    "2M/(M\xa0−\xa01), and the corners of a regular simplex reach that bound."
)
CLAIMS = (
    "mcboost/simplex-optimality",
    "mcboost/distance-bound",
    "erratum/average-distance",
    "erratum/stationary-not-maximum",
)

_SPAN = -1.28, 1.28
# Orthonormal, and turned so that no corner of the tetrahedron hides another.
_VIEW = Rotation.from_euler("zx", [-8, 72], degrees=True).as_matrix()[:2].T


def panels(claims: Sequence[str]) -> Iterator[Panel]:
    angles = np.linspace(0, 2 * np.pi, 73)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    for classes, shape in {2: "a line", 3: "a triangle", 4: "a tetrahedron"}.items():
        words = multiclass.simplex_codewords(classes)
        view = _VIEW if classes == 4 else np.eye(classes - 1, 2)
        corners = (words @ view).tolist()
        equator = [Mark("faint", (circle @ _VIEW[:2]).tolist())] if classes == 4 else []
        names = [f"y{digit}" for digit in "¹²³⁴"[:classes]]
        marks = [
            Mark("faint", circle.tolist(), "unit sphere"),
            *equator,
            *(Mark("dashed", [(0, 0), corner]) for corner in corners),
            *(Mark("main", pair, "yⁱ − yʲ") for pair in combinations(corners, 2)),
            Mark("dot", corners, "codeword", names),
        ]
        least, bound = multiclass.min_squared_distance(words), multiclass.distance_bound(classes)
        subtitle = f"closest pair {least:.4g}, bound {bound:.4g}"
        yield Panel(f"M = {classes}: {shape}", subtitle, _SPAN, _SPAN, marks)
