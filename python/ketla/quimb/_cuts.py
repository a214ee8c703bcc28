"""quimb's options for a truncation, in Ketla's terms."""

from collections.abc import Callable
from math import inf
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from ketla._truncation import Truncation

_NO_LIMIT = -1  # as quimb's max_bond


class Cut(NamedTuple):
    """The options as quimb's drivers take them, with the mode as its number."""

    cutoff: float
    cutoff_mode: int
    max_bond: int
    renorm: float

    def rule(self, decomp: Any, sum_of_squares: Callable[[], float]) -> Truncation | None:
        """Returns Ketla's form of the cut, if it has one, for a matrix with that sum of squares."""
        cutoff, mode, max_bond, renorm = self
        if not (isinstance(max_bond, Integral) and (max_bond == _NO_LIMIT or max_bond > 0)):
            return None
        rule = Truncation(max_rank=None if max_bond == _NO_LIMIT else max_bond)
        if cutoff <= 0:
            return None if renorm else rule
        if renorm not in (0, 2):
            return None
        rule["renormalize"] = "preserve" if renorm else None
        if mode == decomp.cutoff_mode_sum2:
            with np.errstate(all="ignore"):
                cutoff = float(np.divide(cutoff, sum_of_squares()))
        if not 0 < cutoff < inf:
            return None
        if mode == decomp.cutoff_mode_abs:
            rule["atol"] = cutoff
        elif mode == decomp.cutoff_mode_rel:
            rule["rtol"] = cutoff
        elif mode in (decomp.cutoff_mode_sum2, decomp.cutoff_mode_rsum2):
            rule["discard"] = cutoff
        else:
            return None
        return rule
