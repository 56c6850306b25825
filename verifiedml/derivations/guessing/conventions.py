"""What letters mostly stand for. Each is the last resort, after the prose and the use."""

from verifiedml.derivations.reading.advice import letters_of
from verifiedml.derivations.vocabulary import commands


def _letters(latin: str, greek: str = "") -> frozenset[str]:
    return frozenset(latin) | commands(greek)


INDICES = _letters("ijklst", "ell tau")
COUNTERS = INDICES | _letters("cdmnr")
EVENTS = _letters("ABC")
SIZES = _letters("nNdTK")
# x^k is a member of a sequence, and not a power.
ITERATES = _letters("xyzwuv", "theta lambda")
POINTS = _letters("xwuv")
FUNCTIONS = _letters("fghF", "ell phi varphi psi Phi")
DENSITIES = _letters("pqP")
# Capitals that are numbers more often than matrices.
CONSTANTS = _letters("LNTZ", "Delta")
# Where a vector multiplies a number, these are the number.
COEFFICIENTS = _letters(
    "cknmtNT", "alpha gamma delta epsilon varepsilon eta kappa lambda rho sigma tau"
)
RANDOM = _letters("UVWXYZ", "xi")
# Within an expectation these are constants, if something else there is random.
PARAMETERS = _letters("abcdijklmnstKNT", "alpha beta gamma eta lambda mu theta Sigma")
# Where they divide, these are positive and not just nonzero.
POSITIVE = _letters("L", "eta sigma epsilon varepsilon delta")
MATRICES = _letters("", "Sigma Lambda")
# These are seldom vectors, and within bars they may stand for a determinant.
USUAL_MATRICES = MATRICES | _letters("AMQ")
# For the sizes that the author leaves unnamed.
SPARE_SIZES = "dnmpqrNMDKJHGQRSUVW"


def is_bold(base: str) -> bool:
    return r"\mathbf" in base or r"\vec" in base


def is_capital(base: str) -> bool:
    return letters_of(base).lstrip("\\")[:1].isupper()


def is_matrix(base: str) -> bool:
    return letters_of(base) in MATRICES or (is_bold(base) and is_capital(base))


def may_be_matrix(base: str) -> bool:
    return is_matrix(base) or base in USUAL_MATRICES


def family_of(base: str) -> str:
    """What the names of a vector or matrix and of its entries have in common."""
    return without_bold(base).lower() if is_bold(base) else base.lower()


def without_bold(base: str) -> str:
    """The letter that names the entries of a bold one."""
    for font in (r"\mathbf{", r"\vec{"):
        if font in base:
            return base.replace(font, "", 1)[:-1]
    return base
