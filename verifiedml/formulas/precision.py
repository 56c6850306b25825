"""The floating-point formats that code may compute in, and what each is held to."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Precision:
    """A format with `bits` in its significand, whose numbers are below 2^`exponent`."""

    name: str
    bits: int
    exponent: int

    @property
    def unit(self) -> float:
        """The relative error of one rounding."""
        return 2.0**-self.bits

    @property
    def safety(self) -> float:
        """Code may lose a sixth of its digits, beyond what the formula itself loses."""
        return float(2 ** (self.bits / 6))

    @property
    def sharp(self) -> float:
        """A relative tolerance above this is no evidence. In doubles it is 8.4e-8."""
        return 8 * math.sqrt(self.unit)

    @property
    def moderate(self) -> float:
        """A number is moderate if its square does not overflow."""
        return float(2 ** (self.exponent // 2))


DOUBLE = Precision("float64", 53, 1024)
SINGLE = Precision("float32", 24, 128)
PRECISIONS = {
    each.name: each
    for each in (
        DOUBLE,
        SINGLE,
        Precision("float16", 11, 16),
        Precision("bfloat16", 8, 128),
    )
}
