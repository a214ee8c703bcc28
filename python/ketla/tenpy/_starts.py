"""The warm start of a two-site update, which is the tensor that the sweep is moving towards."""

from typing import Any

from tenpy.algorithms import dmrg, tdvp

from ketla._truncation import step_count
from ketla.tenpy._resident import Resident, flatten, resident
from ketla.tenpy._scope import serving

_OPTION = "ketla_approximate_steps"


def _splits_two_sites(engine: Any) -> bool:
    """A mixer factors other matrices than that of the two sites."""
    kinds = dmrg.TwoSiteDMRGEngine, tdvp.TwoSiteTDVPEngine
    return isinstance(engine, kinds) and engine.mixer is None


def warm_start(theta: Resident, options: Any) -> dict[str, Any]:
    """Returns the keywords that make the SVD of theta approximate, if the options ask for that."""
    scope = serving()
    if _OPTION not in options or scope is None or not _splits_two_sites(scope.engine):
        return {}
    engine, steps = scope.engine, step_count(options[_OPTION])
    if steps == 0:
        return {}
    # Only the outer bond's form matters to the span. The columns keep the order of theta's tensor.
    if engine.move_right:
        site, columns = engine.psi.get_B(engine.i0 + 1, (None, 1.0)), flatten(theta._axes[1:])
        axes = [0, *(1 + sorted(columns).index(axis) for axis in columns)]
    else:
        site, axes = engine.psi.get_B(engine.i0, (1.0, None)), [0, 1, 2]
    return {
        "start": resident(site).transpose(["vL", "p", "vR"])._tensor_like(axes),
        "start_side": "right" if engine.move_right else "left",
        "approximate_steps": steps,
    }
