"""The best split of one node on one feature, from its histogram.

For a set of rows, Pₖ is the weight of those of class k, and Nₖ sums term k over the others. A leaf
is worth Σₖ (Pₖ − Nₖ)²/(Pₖ + Nₖ + μ) if it takes a Newton step, and maxₖ (Pₖ − Nₖ) if it votes. A μ
of 0 stands for votes.

A row of a histogram holds one bin's sums, as `rows.zero_sums` lays them out. `used` lists the bins
that have rows. A split is returned as its gain, and written to `sides`: a bit for each code that
goes left, and then one for each that goes right. A code with neither is left to the grower.
"""

import numpy as np

from verifiedml.multiclass.trees.bins import MISSING, Indices
from verifiedml.multiclass.trees.compiling import kernel
from verifiedml.multiclass.trees.lanes import (
    LANES,
    WORD,
    larger,
    largest,
    load,
    spread,
    store,
    total,
)
from verifiedml.multiclass.trees.tree import WORDS
from verifiedml.numerics.arrays import Floats

_FULL_WORD = 2**WORD - 1


@kernel
def split_numbers(
    histogram: Floats, used: Indices, mu: float, sums: Floats, sides: Indices
) -> float:
    """Try a cut after each bin, with missing values on the right and then on the left."""
    gain, lefts = _best_cut(histogram, used, mu, sums)
    has_missing, missing_side = used[-1] == MISSING, WORDS
    # Halfway through the empty bins, unless the split only sets missing values apart.
    cut = MISSING if used[lefts] == MISSING else (int(used[lefts - 1]) + int(used[lefts]) + 1) // 2
    if has_missing:
        for at in range(len(used) - 1, 0, -1):
            used[at] = used[at - 1]
        used[0] = MISSING
        other, lefts = _best_cut(histogram, used, mu, sums)
        if other > gain:
            gain, missing_side = other, 0
            cut = 0 if lefts == 1 else (int(used[lefts - 1]) + int(used[lefts]) + 1) // 2
    for word in range(WORDS):
        below = (1 << min(max(cut - word * WORD, 0), WORD)) - 1
        sides[word], sides[WORDS + word] = below, _FULL_WORD - below
    sides[2 * WORDS - 1] &= _FULL_WORD >> 1
    if has_missing:
        _add_code(sides, missing_side, MISSING)
    return gain


@kernel
def split_categories(
    histogram: Floats,
    used: Indices,
    mu: float,
    sums: Floats,
    sides: Indices,
    classes: int,
    keys: Floats,
) -> float:
    """For each class k, order the categories by (Pₖ − Nₖ)/(Pₖ + Nₖ), and try a cut after each.

    With two classes the worth is convex in a side's sums, so the best of all sets is among these.
    """
    width, best = histogram.shape[1] // 2, -np.inf
    for k in range(classes if classes > 2 and len(used) > 2 else 1):
        for code in used:
            if classes == 2:
                P, N = histogram[code, 0], histogram[code, 1]
            else:
                P = histogram[code, width + k]
                N = max(histogram[code, k] + P, 0.0)
            keys[code] = (P - N) / (P + N) if P + N > 0 else 0.0
        _sort(used, keys)
        gain, lefts = _best_cut(histogram, used, mu, sums)
        if gain > best:
            best = gain
            for word in range(2 * WORDS):
                sides[word] = 0
            for at in range(len(used)):
                _add_code(sides, 0 if at < lefts else WORDS, int(used[at]))
    return best


@kernel
def _add_code(sides: Indices, side: int, code: int) -> None:
    sides[side + code // WORD] |= 1 << (code % WORD)


@kernel
def _sort(codes: Indices, keys: Floats) -> None:
    """Shell's sort, since a kernel cannot allocate."""
    for gap in (57, 23, 10, 4, 1):
        for at in range(gap, len(codes)):
            code, place = codes[at], at
            while place >= gap and keys[codes[place - gap]] > keys[code]:
                codes[place] = codes[place - gap]
                place -= gap
            codes[place] = code


@kernel
def _best_cut(histogram: Floats, order: Indices, mu: float, sums: Floats) -> tuple[float, int]:
    """The largest gain from sending the first bins of `order` left, and how many those are."""
    if histogram.shape[1] == 2:
        return _best_cut_of_two(histogram, order, mu)
    count, width = len(order), histogram.shape[1] // 2
    # Running sums of P − N and of P + N. The latter only grow, so no difference is negative.
    for k in range(0, width, LANES):
        slope = curvature = spread(0.0)
        for at in range(count):
            excess, P = load(histogram, order[at], k), load(histogram, order[at], width + k)
            slope, curvature = slope - excess, curvature + (excess + P + P)
            store(sums, at, k, slope)
            store(sums, at, width + k, curvature)

    # The last place puts every row on the left, which is worth what the node is unsplit.
    whole, chosen, most, worth = count - 1, 0, -np.inf, 0.0
    for at in range(count):
        on_left = on_right = spread(0.0)
        for k in range(0, width, LANES):
            left = load(sums, at, k)
            right = load(sums, whole, k) - left
            if mu > 0:
                below = load(sums, at, width + k)
                above = load(sums, whole, width + k) - below + spread(mu)
                below = below + spread(mu)
                both = (left * left * above + right * right * below) / (below * above)
                on_left = on_left + both
            else:
                on_left, on_right = larger(on_left, left), larger(on_right, right)
        worth = total(on_left) if mu > 0 else largest(on_left) + largest(on_right)
        if worth > most and at < whole:
            chosen, most = at, worth
    return most - worth, chosen + 1


@kernel
def _best_cut_of_two(histogram: Floats, order: Indices, mu: float) -> tuple[float, int]:
    """One class's P is the other's N, so the two add the same to the worth."""
    P = N = P_left = N_left = 0.0
    for code in order:
        P, N = P + histogram[code, 0], N + histogram[code, 1]
    chosen, most = 0, -np.inf
    for at in range(len(order) - 1):
        P_left, N_left = P_left + histogram[order[at], 0], N_left + histogram[order[at], 1]
        P_right, N_right = P - P_left, N - N_left
        left, right = P_left - N_left, P_right - N_right
        if mu > 0:
            below, above = P_left + N_left + mu, P_right + N_right + mu
            worth = (left * left * above + right * right * below) / (below * above)
        else:
            worth = abs(left) + abs(right)
        if worth > most:
            chosen, most = at, worth
    gain = 2 * (most - (P - N) ** 2 / (P + N + mu)) if mu > 0 else most - abs(P - N)
    return gain, chosen + 1
