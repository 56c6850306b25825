"""The named families of instances."""

import difflib
from collections.abc import Iterable, Sequence
from functools import partial

from verifiedml.auditing import designs, twists
from verifiedml.auditing.contract import Contract
from verifiedml.auditing.crossing import Crossed
from verifiedml.auditing.drawing import Family
from verifiedml.errors import InvalidInput

_STRONG = 30, 300
_OFFSET = 100.1  # not a short binary number, so that float32 cannot hold its products
_uneven = designs.uneven_weights
_Sparse = partial(Family, sparse=True, density=0.5)
_Weighted = partial(Family, weights=_uneven, lam=(10, 50))
_Sizes = partial(Family, repeats=1, twist=twists.telling_edges)
_Harsh = partial(Family, harsh=True, features=5)
_Extreme = partial(_Harsh, extreme=True)

# fmt: off
_SHAPES = (
    Family("teaching-set", "a smallest teaching set", rows=8, features=3, optimum="taught"),
    Family("full-rank", "noisy data with margin violators"),
    Family("planted", "2,000 rows with a planted optimum", 2000, 20, optimum="planted"),
    Family("wide", "fewer rows than features", rows=20, features=50),
    Family("one-feature", "a single feature", features=1),
    Family("few-rows", "three to five rows", rows=4, features=2),
    Family("square", "about as many rows as features", shapes=((12, 11), (12, 12), (12, 13)),
           repeats=1),
)
_SIZES = (
    _Sizes("block-rows", "32 to 1,025 rows, at and beside powers of two",
           shapes=((32, 3), (65, 4), (100, 4), (128, 4), (255, 4), (513, 4), (1024, 4), (1025, 4))),
    _Sizes("many-rows", "2,047 to 70,001 rows",
           shapes=((2047, 4), (4096, 4), (4097, 4), (7000, 4), (12_345, 3), (30_000, 3),
                   (70_001, 3))),
    _Sizes("many-weighted-rows", "1,500 to 12,345 rows, with weights", weights=_uneven,
           shapes=((1500, 4), (5000, 3), (12_345, 3))),
    _Sizes("many-sparse-rows", "1,500 to 12,345 rows of CSR", sparse=True, density=0.5,
           shapes=((1500, 4), (5000, 3), (12_345, 3))),
    _Sizes("many-float32-rows", "1,500 to 12,345 rows of float32", float32=True, lam=_STRONG,
           shapes=((1500, 4), (5000, 3), (12_345, 3))),
    Family("block-features", "16 to 513 features, most of which count", repeats=1,
           l1=(0.02, 0.06),
           shapes=((200, 16), (300, 33), (600, 65), (500, 130), (600, 257), (620, 513))),
    Family("many-features", "130 to 2,100 features on few rows", repeats=1, lam=_STRONG,
           l1=(0.1, 0.3), shapes=((60, 130), (60, 300), (50, 520), (40, 1030), (40, 2100))),
)
_PENALTIES = (
    Family("weak-penalty", "λ from 0.02 to 0.2", lam=(0.02, 0.2), l1=(0.001, 0.004)),
    Family("strong-penalty", "λ from 30 to 300", lam=_STRONG, l1=(0.4, 0.7)),
    Family("first-weights", "an L1 term that leaves hardly a weight", l1=(0.85, 0.97),
           only_with="an L1 term"),
    Family("no-weights-left", "an L1 term that makes w = 0", l1=(1.03, 2), only_with="an L1 term"),
    Family("threshold", "weights just inside and outside the L1 threshold", features=4,
           l1=(0.2, 0.5), twist=twists.near_the_threshold, only_with="an L1 term"),
    Family("active-bounds", "many weights at a bound", l1=(0.02, 0.06),
           twist=twists.against_the_bounds, only_with="bounds"),
)
_FEATURES = (
    Family("collinear", "repeated rows, and zero, constant and equal columns",
           design=designs.collinear, degenerate=True),
    Family("repeated-rows", "rows that occur often, with their labels", rows=80,
           twist=twists.repeated_rows),
    Family("constant-rows", "rows of zeros, and of one value", design=designs.constant_rows),
    Family("repeated-columns", "columns that are multiples of others",
           design=designs.repeated_columns, degenerate=True),
    Family("constant-columns", "a column of ones, and another constant",
           design=designs.constant_columns, degenerate=True),
    Family("correlated", "features with correlations near 0.9", design=designs.correlated,
           l1=(0.01, 0.05)),
    Family("suppressor", "features that count only beside another", l1=(0.03, 0.15),
           twist=partial(twists.suppressor, 1)),
    Family("early-suppressor", "the same under a strong L1 term", features=4, l1=(0.55, 0.75),
           twist=partial(twists.suppressor, 15), only_with="an L1 term"),
    Family("decoy", "a feature that an active set takes first, and must drop", lam=(0.1, 2),
           l1=(0.01, 0.1), shapes=((2, 2), (3, 3), (40, 4)), repeats=8, twist=twists.decoy,
           only_with="real labels", degenerate=True),
    Family("small-integers", "many tiny tables of small whole numbers", repeats=20, lam=(0.1, 2),
           l1=(0.02, 0.9), shapes=((2, 2), (3, 3), (5, 2), (8, 3)), design=designs.small_integers,
           twist=twists.whole_labels, degenerate=True),
    Family("ties", "whole numbers from 0 to 3, with tied labels", features=4,
           design=designs.ratings, twist=twists.whole_labels, degenerate=True),
    Family("one-hot", "one-hot blocks with every level", design=designs.one_hot, degenerate=True),
    Family("signs", "features of −1 and +1", design=designs.signs),
    Family("rare-indicators", "features that are 1 on a few rows", lam=(0.3, 1), l1=(0.003, 0.01),
           design=designs.rare_indicators, degenerate=True),
    Family("unit-range", "features scaled to run from 0 to 1", design=designs.unit_range),
    Family("standardised", "means of 0 and variances of 1", design=designs.standardised),
    Family("proportions", "rows that sum to 1", features=5, lam=(0.2, 1),
           design=designs.proportions, degenerate=True),
    Family("negative", "skewed features below 0", design=designs.negative),
    Family("powers", "powers of one sorted variable", features=4, design=designs.powers),
    Family("counts", "counts with many zeros", design=designs.counts, positives=0.25),
    Family("outliers", "heavy tails, and three rows far from the fit", design=designs.heavy_tails,
           twist=twists.outliers),
    Family("offset", "feature means near 100", features=5, offset=_OFFSET),
    Family("uneven-scales", "column scales from 0.03 to 30", scales=(0.03, 30)),
    Family("tiny-features", "features of size 0.001", lam=(1e-4, 1e-3), scales=(1e-3, 1e-3)),
)
_LABELS = (
    Family("noiseless", "separable classes, or exact labels", lam=(0.1, 0.5), l1=(0.005, 0.02),
           noise=0),
    Family("imbalanced", "one label in eight is positive", positives=0.125),
    Family("rare-class", "one label in sixty is positive", 400, 4, lam=(0.5, 2), positives=1 / 60),
    Family("balanced", "equal classes under strong λ", lam=(300, 600), positives=0.5),
    Family("ascending", "rows sorted by label, lowest first",
           twist=partial(twists.sorted_by_label, 1)),
    Family("descending", "rows sorted by label, highest first",
           twist=partial(twists.sorted_by_label, -1)),
    Family("shifted-labels", "labels with a mean near 1,000",
           twist=partial(twists.shifted_labels, 1000.1), only_with="real labels"),
    Family("three-classes", "three classes", classes=3),
    Family("many-classes", "twelve classes, of which one is rare", 300, 4, classes=12,
           positives=0.1),
)
_WEIGHTS = (
    _Weighted("uneven-weights", "weights from 0.3 to 15"),
    _Weighted("zero-weights", "two weights in five are zero", weights=designs.some_zero_weights),
    Family("heavy-weights", "three weights of 100 among ones", weights=designs.three_heavy_weights),
    Family("huge-weights", "weights near 10,000", lam=(1e5, 1e6), weights=designs.huge_weights),
    Family("normalised-weights", "weights that sum to 1", lam=(0.01, 0.05),
           weights=designs.normalised_weights),
    _Weighted("equal-weights", "equal weights other than 1", weights=designs.equal_weights),
    _Weighted("whole-weights", "frequencies from 0 to 4", weights=designs.whole_weights),
    Family("mask-weights", "weights of 0 and 1", weights=designs.mask_weights),
    _Weighted("spread-weights", "weights from 0.0001 to 100", weights=designs.spread_weights),
    _Weighted("label-weights", "weights that follow the label", twist=twists.weighted_by_label),
    Family("wide-weights", "fewer rows than features, with weights", 20, 50, weights=_uneven),
    Family("offset-weights", "means near 100, with weights", 200, 5, offset=_OFFSET,
           weights=_uneven),
    _Weighted("planted-weights", "2,000 weighted rows with a planted optimum", 2000, 20,
              optimum="planted"),
    _Weighted("classes-weights", "five classes, with weights", features=5, classes=5),
)
_STORAGE = (
    Family("column-major", "X in Fortran order", column_major=True),
    Family("read-only", "arrays that cannot be written to", storage="read-only"),
    Family("strided", "views of every other entry", storage="strided"),
    Family("sliced", "views of every other row", storage="sliced"),
    Family("reversed", "views with negative strides", storage="reversed"),
    Family("refit", "a fit right after three on other data", refit=True),
    _Weighted("refit-weights", "the same, with weights", refit=True),
    _Sparse("sparse", "CSR input"),
    _Sparse("sparse-wide", "CSC input with few rows", 20, 50, column_major=True),
    _Sparse("sparse-weights", "CSR with means and weights", offset=3, weights=_uneven),
    _Sparse("sparse-empty", "CSR counts with empty rows and columns", 150, 40,
            design=designs.counts, lam=(0.5, 2), degenerate=True),
    _Sparse("sparse-unsorted", "CSR with unsorted indices and stored zeros", offset=1,
            storage="unsorted"),
    _Sparse("sparse-classes", "CSC with three classes", offset=1, classes=3, column_major=True),
    Family("float32", "float32 input", lam=_STRONG, float32=True),
    Family("float32-weights", "float32 with means and weights", features=4, lam=_STRONG, offset=1,
           weights=_uneven, float32=True),
    _Sparse("sparse-float32", "float32 CSR with means and weights", features=4, lam=_STRONG,
            offset=1, weights=_uneven, float32=True),
)
_HARSH = (
    _Harsh("large-mean", "one feature with a mean of 10,000",
           twist=partial(twists.one_large_mean, 10_000.1)),
    _Harsh("timestamps", "one feature with a mean of 10⁹",
           twist=partial(twists.one_large_mean, 1e9)),
    _Harsh("mixed-units", "one feature in the thousands, beside indicators",
           design=designs.beside_binary),
    _Extreme("extreme-scales", "column scales from 0.0001 to 10,000", scales=(1e-4, 1e4),
           lam=(1e-4, 1e-3)),
    _Extreme("minute-features", "features of size 0.0001", scales=(1e-4, 1e-4), lam=(1e-7, 1e-6)),
    _Extreme("huge-features", "features of size 100,000", scales=(1e5, 1e5), lam=(1e10, 1e11)),
    _Extreme("huge-penalty", "λ near a million", lam=(1e6, 1e7), l1=(100, 1000)),
    _Harsh("no-penalty", "λ = 0", twist=twists.unpenalised, only_with="λ = 0"),
    _Harsh("one-row", "one or two rows", shapes=((1, 3), (2, 3)), repeats=1),
    _Harsh("two-classes", "the multinomial loss on two classes", classes=2,
           only_with="the multinomial loss"),
    _Extreme("tiny-weights", "weights near 10⁻⁹", weights=designs.tiny_weights, lam=(1e-8, 1e-7),
           only_with="a mean loss"),
    _Harsh("far-labels", "labels with a mean of a million", only_with="real labels",
           twist=partial(twists.shifted_labels, 1e6)),
    _Extreme("nearly-collinear", "features with correlations of 0.9999", lam=(1e-3, 1e-2),
           design=partial(designs.correlated, rest=0.01), l1=(1e-4, 1e-3)),
    _Extreme("confident", "no noise and hardly a penalty", noise=0, lam=(1e-4, 1e-3),
           l1=(1e-5, 1e-4)),
    _Extreme("large-labels", "labels near a million", twist=partial(twists.scaled_labels, 1e6),
           only_with="real labels"),
    _Extreme("small-labels", "labels near a millionth", twist=partial(twists.scaled_labels, 1e-6),
           only_with="real labels"),
    _Harsh("int64", "X, and y where it can be, as integers", design=designs.ratings,
           twist=twists.whole_labels, storage="int64"),
    _Harsh("uint8", "X as bytes", design=designs.pixels, lam=(1e4, 1e5), storage="uint8"),
    _Harsh("bool", "X as booleans", design=designs.binary, storage="bool"),
    _Sparse("sparse-repeated", "CSR whose entries are stored in two parts", offset=1,
            storage="repeated", harsh=True),
    _Sparse("sparse-repeated-csc", "the same as CSC", offset=1, storage="repeated", harsh=True,
            column_major=True),
)
_SINGLE = (*_SHAPES, *_PENALTIES, *_FEATURES, *_LABELS, *_WEIGHTS, *_STORAGE, *_HARSH)
_Crossed = partial(Crossed, others=_SINGLE)
_CROSSED = (
    _Crossed("all-weighted", "the ordinary families, with weights", changes={"weights": _uneven}),
    _Crossed("all-sparse", "the ordinary families, as CSR", changes={"sparse": True}),
    _Crossed("harsh-weighted", "the harsh families, with weights", changes={"weights": _uneven},
             harsh=True),
    _Crossed("harsh-sparse", "the harsh families, as CSR", changes={"sparse": True}, harsh=True),
)
# fmt: on

FAMILIES = {family.name: family for family in (*_SINGLE, *_CROSSED, *_SIZES)}


def named_families(names: Sequence[str] | str, known: Iterable[str] = FAMILIES) -> list[str]:
    """The names as they are spelled here, without repeats."""
    known, keys = list(known), []
    for name in [names] if isinstance(names, str) else names:
        keys.append(str(name).strip().lower().replace("_", "-"))
        if keys[-1] not in known:
            if keys[-1] == "data":
                raise InvalidInput("the family 'data' needs your data: give --data, or data=(X, y)")
            nearest = ", ".join(difflib.get_close_matches(keys[-1], known, n=3, cutoff=0))
            raise InvalidInput(f"there is no family {name!r}; the nearest are {nearest}")
    return list(dict.fromkeys(keys))


def chosen_families(
    names: Sequence[str] | str | None,
    contract: Contract,
    *,
    skip: Sequence[str] | str = (),
    is_python: bool = True,
    known: dict[str, Family] = FAMILIES,
) -> list[Family]:
    """The named families, or else all that the solver can take, less those to skip."""
    chosen = []
    for name in known if names is None else named_families(names, known):
        missing = known[name].missing_from(contract)
        if known[name].storage and not is_python:
            missing.append("Python's arrays")
        if not missing:
            chosen.append(known[name])
        elif names is not None:
            raise InvalidInput(f"the family {name} needs a solver declared to take {missing[0]}")
    skipped = named_families(skip, known)
    if not (chosen := [family for family in chosen if family.name not in skipped]):
        raise InvalidInput("the list of families is empty")
    return chosen
