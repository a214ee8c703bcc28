"""The SVD, QR, LQ and eigh splits of dense matrices.

quimb's split drivers ask autoray for the form that suits an array's library, at each call. The forms
for NumPy are replaced whole, since they call LAPACK from code that numba has compiled. PyTorch and
CuPy share a generic form. Defaults differ between releases, so each is read from the installed one.
"""

import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial, wraps
from typing import Any, TypeAlias

import numpy as np
from numpy.linalg import LinAlgError

from ketla import _eigen, _factorizations, _norms, _truncation
from ketla._capture import check_replayable
from ketla._derivative import Derivative
from ketla._errors import BackendError, NoDerivativeError
from ketla._hosts import Overlay, Patch, Routine, check_mentions, with_globals, with_linalg
from ketla._libraries import Library, library_of
from ketla._operands import REAL
from ketla._results import Array
from ketla._traced import traced_library
from ketla._tracing import check_untraced, is_instance
from ketla.quimb._cuts import Cut

# The left factor, the values and the right factor, each None if it is absorbed or not wanted.
Split: TypeAlias = tuple[Array, Array, Array]

# For each `absorb` of quimb's: Ketla's, and the places of the parts that are returned. Ketla does the
# absorbing, because only then do the factors have derivatives at equal values.
_SVD_FORMS: dict[str | None, tuple[_truncation.Absorb, tuple[int, ...]]] = {
    None: (None, (0, 1, 2)),
    "s": (None, (1,)),
    "left": ("left", (0, 2)),
    "lfactor": ("left", (0,)),
    "rorthog": ("left", (2,)),
    "right": ("right", (0, 2)),
    "lorthog": ("right", (0,)),
    "rfactor": ("right", (2,)),
    "both": ("both", (0, 2)),
    "lsqrt": ("both", (0,)),
    "rsqrt": ("both", (2,)),
}


@contextmanager
def leaving_failures_to_quimb() -> Iterator[None]:
    """On NaN or without convergence, the host raises or retries in its own way. But where there is
    no derivative, PyTorch's forward mode would make one up."""
    try:
        yield
    except NoDerivativeError:
        raise
    except LinAlgError:
        pass


def is_servable(x: Any) -> bool:
    """Whether x is an array of floating-point numbers that Ketla can read where it is. PyTorch may be
    differentiating it, but not batching, tracing or capturing it."""
    if isinstance(x, np.ndarray):
        return x.size > 0 and x.dtype in REAL
    if is_instance(x, "torch", "Tensor"):
        torch = sys.modules["torch"]
        if torch.compiler.is_compiling() or torch.func.debug_unwrap(x).shape != x.shape:
            return False
    elif not is_instance(x, "cupy", "ndarray"):
        return False
    try:
        check_untraced([x], traceable=True)
        check_replayable("split", [x])
        library: Library = traced_library([x]) or library_of(x)
        return library.dtype_of(library.adopt(x)) in REAL and 0 not in x.shape
    except (TypeError, BackendError):
        return False


def generic_driver(decomp: Any, name: str, factorization: Routine) -> Routine:
    """Returns quimb's generic "svd" or "eigh" driver, with that in the place of the library's."""
    driver = getattr(decomp, f"{name}_truncated")._default_fn
    check_mentions(driver, "get_namespace", "linalg", name)

    def namespace(x: Array) -> Overlay:
        xp = decomp.get_namespace(x)
        return Overlay(xp, linalg=Overlay(xp.linalg, **{name: factorization}))

    return with_globals(driver, get_namespace=namespace)


def _numpy_driver(decomp: Any, name: str, factorization: Routine) -> Routine:
    """Returns quimb's "svd" or "eigh" driver for NumPy, with that in the place of NumPy's."""
    driver = getattr(decomp, f"{name}_truncated_numpy")
    kernel_name = f"{name}_truncated_numba"
    kernel = getattr(decomp, kernel_name)
    source = getattr(kernel, "py_func", kernel)
    check_mentions(driver, kernel_name)
    check_mentions(source, "np", "linalg", name)
    return with_globals(driver, **{kernel_name: with_linalg(source, name, factorization)})


def _sum_of_squares(x: Array) -> float:
    if isinstance(x, np.ndarray):
        return float(np.square(np.abs(x), dtype=float).sum())
    if traced_library([x]):
        return float(sys.modules["torch"].linalg.vector_norm(x.detach()).double().square())
    return float(np.square(float(_norms.norm(x))))


def _has_only_a_tangent(x: Array) -> bool:
    if not is_instance(x, "torch", "Tensor") or x.requires_grad:
        return False
    return sys.modules["torch"].autograd.forward_ad.unpack_dual(x).tangent is not None


class _Drivers:
    """These have the options of quimb's own drivers, without their defaults. None declines."""

    def __init__(self, decomp: Any, driver_with: Routine, derivative: Derivative | None) -> None:
        self.decomp, self.derivative = decomp, derivative
        self.absorbs, self.modes = decomp._ABSORB_MAP, decomp._CUTOFF_MODE_MAP
        self.parse_extras = decomp.parse_info_extras
        self.forms = {self.absorbs[name]: form for name, form in _SVD_FORMS.items()}
        svd = partial(_factorizations.svd, full_matrices=False, derivative=derivative)
        self.svd_cut_by_quimb = driver_with(decomp, "svd", svd)
        # quimb cuts by the eigenvalues, and Ketla's eigh_truncated by their roots.
        self.eigh = driver_with(decomp, "eigh", partial(_eigen.eigh, derivative=derivative))

    def svd(
        self,
        x: Array,
        cutoff: float,
        cutoff_mode: int | str,
        max_bond: int,
        absorb: int | str | None,
        renorm: float,
        info: dict[str, Any] | None,
    ) -> Any:
        cut = Cut(cutoff, self.modes[cutoff_mode], max_bond, renorm)
        rule = cut.rule(self.decomp, partial(_sum_of_squares, x))
        if rule is None:
            return self.svd_cut_by_quimb(x, cutoff, cutoff_mode, max_bond, absorb, renorm, info)
        form, places = self.forms[self.absorbs[absorb]]
        derivative = self.derivative
        if form is not None and _has_only_a_tangent(x):
            # Forward mode cannot see that the values are dropped here.
            derivative = (derivative or Derivative()) | Derivative(assume_invariant=True)
        *parts, report = _truncation.svd_truncated(x, absorb=form, derivative=derivative, **rule)
        extras = self.parse_extras(info, ("error",))
        if "error" in extras:
            weight = report.discarded_weight
            error = report.kept_norm * (weight / (1 - weight)) ** 0.5
            # The generic driver gives a scalar of the array's own library and precision.
            if not isinstance(x, np.ndarray):
                # A loss that has the error must not seem to have the values.
                values = parts[1].detach() if traced_library([x]) else parts[1]
                error = (0 * values + error)[0]
            extras["error"] = error
        return tuple(part if place in places else None for place, part in enumerate(parts))

    def qr(self, x: Array, absorb: int | None, stabilized: bool) -> Split | None:
        """Ketla's R always has the diagonal that `stabilized` asks for."""
        decomp, derivative = self.decomp, self.derivative
        if absorb in (decomp.get_U_sVH, decomp.get_U):
            q, r = _factorizations.qr(x, derivative=derivative)
            return q, None, None if absorb == decomp.get_U else r
        if absorb in (decomp.get_Us_VH, decomp.get_VH):
            lower, q = _factorizations.lq(x, derivative=derivative)
            return None if absorb == decomp.get_VH else lower, None, q
        if absorb == decomp.get_sVH:
            return None, None, _factorizations.qr(x, "r", derivative=derivative)
        if absorb == decomp.get_Us:
            return _factorizations.qr(x.T, "r", derivative=derivative).T, None, None
        return None


def _with_defaults_of(theirs: Routine, ours: Routine) -> Routine:
    """Gives ours the defaults of theirs. Raises LookupError unless their named options are the same.
    A call with further options, which are meant for the array's library, is declined."""
    signature = inspect.signature(theirs)
    options = [name for name, it in signature.parameters.items() if it.kind is not it.VAR_KEYWORD]
    if options != list(inspect.signature(ours).parameters):
        raise LookupError(f"{theirs.__name__} takes {', '.join(signature.parameters)}")

    def driver(*arguments: Any, **named: Any) -> Any:
        call = signature.bind(*arguments, **named)
        call.apply_defaults()
        return None if call.kwargs else ours(*call.args)

    return driver


def _in_front_of(original: Routine, ours: Routine) -> Routine:
    @wraps(original, updated=())
    def driver(x: Array, *options: Any, **named: Any) -> Any:
        result = None
        if is_servable(x) and x.ndim == 2:
            with leaving_failures_to_quimb():
                result = ours(x, *options, **named)
        return original(x, *options, **named) if result is None else result

    return driver


def _patches_for(library: str, drivers: _Drivers, svd: Routine, qr: Routine) -> Iterator[Patch]:
    """`svd` and `qr` are quimb's own drivers for the library."""
    import autoray

    by_name: dict[str, Routine] = {
        "svd_truncated": _with_defaults_of(svd, drivers.svd),
        "eigh_truncated": drivers.eigh,
        "qr_stabilized": _with_defaults_of(qr, drivers.qr),
    }
    for name, ours in by_name.items():
        original = autoray.get_lib_fn(library, name)
        install = partial(autoray.register_function, library, name)
        yield Patch(install, original, _in_front_of(original, ours))


def patches(decomp: Any, derivative: Derivative | None) -> Iterator[Patch]:
    own = decomp.svd_truncated_numpy, decomp.qr_stabilized_numpy
    yield from _patches_for("numpy", _Drivers(decomp, _numpy_driver, derivative), *own)
    own = decomp.svd_truncated._default_fn, decomp.qr_stabilized._default_fn
    for library in ("torch", "cupy"):
        yield from _patches_for(library, _Drivers(decomp, generic_driver, derivative), *own)
    original = decomp._SPLIT_VALUES_FNS["svd"]
    install = decomp.register_svals_driver("svd")
    svdvals = partial(_factorizations.svdvals, derivative=derivative)
    yield Patch(install, original, _in_front_of(original, svdvals))
