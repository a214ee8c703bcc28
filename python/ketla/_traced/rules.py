"""The derivatives of kernels. The mathematics is in the library: see ketla/derivatives.h.

A cotangent is PyTorch's, for which a loss changes by Re <cotangent, tangent>. None stands for zero.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, NoReturn, TypeAlias

from ketla._results import Array
from ketla._traced.kernels import (
    ABSORPTIONS,
    MEASURES,
    RENORMALIZATIONS,
    Blank,
    Kernel,
    OptionFields,
    Traced,
)
from ketla._traced.reports import Sums, absorbed_powers

_Arguments: TypeAlias = Sequence[Any]
_Arrays: TypeAlias = Sequence[Array | None]


class _Rule(NamedTuple):
    """How to call NAME_pullback and NAME_pushforward.

    Attributes:
        known: Their arguments before the tangents and cotangents.
        inputs: The places among the kernel's arguments of the inputs that have derivatives.
        outputs: The same of the outputs.
        options: The fields of their options beside the user's, or None if they take no options.
    """

    name: str
    known: _Arguments
    inputs: Sequence[int]
    outputs: Sequence[int]
    options: dict[str, bool] | None


def _svd(a: Array, u: Array, s: Array, vh: Array, *_: Any) -> _Rule:
    return _Rule("svd", (a, None, u, s, vh), [0], [1, 2, 3], {})


def _svd_truncated(a: Array, _: Any, u: Array, s: Array, vh: Array, *rest: Any) -> _Rule:
    return _Rule("svd", (a, rest[1], u, s, vh), [0], [2, 3, 4], {"padded": True})


def _eigh(a: Array, _: None, w: Array, v: Array, upper: bool, *rest: Any) -> _Rule:
    return _Rule("eigh", (a, None, w, v), [0], [2, 3], {"upper": upper})


def _ragged_eigh(a: Array, w: Array, v: Array, upper: bool) -> _Rule:
    return _Rule("eigh", (a, None, w, v), [0], [1, 2], {"upper": upper})


def _eigh_truncated(a: Array, _: Any, w: Array, v: Array, *rest: Any) -> _Rule:
    return _Rule("eigh", (a, rest[1], w, v), [0], [2, 3], {"upper": rest[2], "padded": True})


def _qr(_: Array, q: Array, r: Array, *rest: Any) -> _Rule:
    return _Rule("qr", (q, r), [0], [1, 2], {})


def _lq(_: Array, left: Array, q: Array, *rest: Any) -> _Rule:
    return _Rule("lq", (left, q), [0], [1, 2], {})


def _polar(a: Array, *_: Any) -> _Rule:
    return _Rule("polar", (a,), [0], [1, 2], {})


def _cholesky(_: Array, factor: Array, upper: bool) -> _Rule:
    return _Rule("cholesky", (factor,), [0], [1], {"upper": upper})


def _solve(a: Array, _: Array, x: Array, *rest: Any) -> _Rule:
    return _Rule("solve", (a, x), [0, 1], [2], None)


def _solve_triangular(a: Array, _: Array, x: Array, upper: bool, unit: bool) -> _Rule:
    return _Rule("solve_triangular", (a, x), [0, 1], [2], {"upper": upper, "unit_diagonal": unit})


def _expm(a: Array, _: Array, t: complex) -> _Rule:
    return _Rule("expm", (t, a), [0], [1], None)


_RULES: dict[str, Callable[..., _Rule]] = {
    "cholesky": _cholesky,
    "eigh": _eigh,
    "eigh_truncated": _eigh_truncated,
    "expm": _expm,
    "lq": _lq,
    "polar": _polar,
    "qr": _qr,
    "ragged_eigh": _ragged_eigh,
    "ragged_lq": _lq,
    "ragged_qr": _qr,
    "ragged_svd": _svd,
    "solve": _solve,
    "solve_triangular": _solve_triangular,
    "svd": _svd,
    "svd_truncated": _svd_truncated,
}


def _refuse(what: str) -> NoReturn:
    raise TypeError(f"Ketla has no {what}")


def check_differentiable(kernel: Kernel) -> None:
    """Refuses a kernel that has no rule."""
    name, _, suffix = kernel.name.rpartition("_")
    if suffix in ("pullback", "pushforward"):
        _refuse(f"second derivatives of {name}")
    if kernel.name not in _RULES:
        _refuse(f"gradients of {kernel.name}")
    if kernel.name == "eigh" and kernel.arguments[1] is not None:
        _refuse("gradients of eigh with b: reduce the problem by cholesky and solve_triangular")
    if kernel.name in ("qr", "lq", "svd"):
        first, *_, last = (it.shape[-2:] for it in kernel.blanks * 2)
        is_thin = min(first[0], last[-1]) >= max(first[-1], last[0])
        if len(kernel.blanks) > 1 and not is_thin:
            _refuse(
                "gradients of a completed factor, which is not unique: ask for the thin one, by "
                "full_matrices=False or mode='reduced'"
            )


def _with_vectors(library: Traced, kernel: Kernel, arguments: _Arguments) -> _Arguments:
    """Runs a kernel again if it has left out vectors, which its derivatives need."""
    a = arguments[0]
    *stack, m, n = a.shape
    k = kernel.blanks[0].shape[-1] if "eigh" in kernel.name else min(m, n)
    shapes = {"svd": {1: (m, k), 3: (k, n)}, "qr": {1: (m, k)}, "eigh": {3: (n, k)}}
    shapes |= {"ragged_svd": shapes["svd"], "ragged_qr": shapes["qr"], "ragged_eigh": {2: (n, k)}}
    missing = {i: it for i, it in shapes.get(kernel.name, {}).items() if arguments[i] is None}
    if not missing:
        return arguments
    whole = list(kernel.arguments)
    for place, shape in missing.items():
        whole[place] = library.empty((*stack, *shape), library.dtype_of(a))
    kernel = replace(kernel, arguments=tuple(whole))
    return kernel.place([a], library.apply(kernel, [a]))


class Linearized:
    """A kernel's derivatives at its inputs and outputs."""

    def __init__(self, library: Traced, kernel: Kernel, inputs: _Arrays, outputs: _Arrays) -> None:
        check_differentiable(kernel)
        self.library, self.kernel = library, kernel
        self.arguments = _with_vectors(library, kernel, kernel.place(inputs, outputs))
        self.rule = _RULES[kernel.name](*self.arguments)
        self.inputs = [i for i, it in enumerate(kernel.arguments) if it is ...]
        self.outputs = [i for i, it in enumerate(kernel.arguments) if isinstance(it, Blank)]
        self.has_figures = kernel.name.endswith("_truncated")

    def _run(
        self, rule: _Rule, suffix: str, given: _Arrays, places: Sequence[int], wanted: Sequence[int]
    ) -> dict[int, Array]:
        """Returns the results by their places. Of `places`, only those in `wanted` are computed."""
        library, kernel = self.library, self.kernel
        if all(it is None for it in given):
            return {}
        blanks = [library.like(self.arguments[i]) if i in wanted else None for i in places]
        arguments = [*rule.known, *given, *blanks]
        if rule.options is not None:
            arguments.append(OptionFields((*kernel.choices, *rule.options.items())))
        results = library.run(f"{rule.name}_{suffix}", arguments, kernel.work)
        return dict(zip([i for i in places if i in wanted], results, strict=True))

    def _before_renormalizing(self) -> tuple[Sums, _Rule, int, Array]:
        """Returns a truncation's sums, and its rule without the renormalisation. The last two results
        are the values' place, and the gradient of the kept sum's change by them."""
        a, fields, *factors = self.rule.known
        options = self.rule.options or {}
        is_density = self.rule.name == "eigh" and MEASURES[fields.by] == "value"
        sums = Sums(
            self.library, a, self.arguments[self.outputs[-1]], options.get("upper"), is_density
        )
        if how := RENORMALIZATIONS[fields.renormalize]:
            scale = sums.norm if how == "unit" else sums.share**0.5
            powers = absorbed_powers(len(factors), ABSORPTIONS[fields.absorb], is_density)
            pairs = zip(factors, powers, strict=True)
            factors = [part * sums.along(scale**power, part) for part, power in pairs]
        known = a, fields._replace(renormalize=0), *factors
        rule = self.rule._replace(known=known, options={**options, "assume_invariant": True})
        number = len(factors) - 2
        return sums, rule, rule.outputs[number], sums.kept_slopes(factors[number])

    def _push_figures(self, da: Array, found: dict[int, Array]) -> Array:
        sums, rule, place, slopes = self._before_renormalizing()
        if self.rule.known[1].renormalize:
            found = self._run(rule, "pushforward", [da], rule.outputs, [place])
        whole = (sums.whole_slopes().conj() * da).real.sum((-2, -1))
        return sums.push((slopes * found[place]).sum(-1), whole)

    def _pull_figures(self, cotangent: Array) -> Array:
        sums, rule, place, slopes = self._before_renormalizing()
        kept, whole = sums.pull(cotangent)
        given = [sums.along(kept, slopes) * slopes if i == place else None for i in rule.outputs]
        term = self._run(rule, "pullback", given, rule.inputs, rule.inputs)[0]
        return term + sums.along(whole, term) * sums.whole_slopes()

    def pushforward(self, tangents: _Arrays) -> list[Array | None]:
        """Returns the outputs' tangents."""
        given = dict(zip(self.inputs, tangents, strict=True))
        rule = self.rule
        changes = [given[i] for i in rule.inputs]
        found = self._run(rule, "pushforward", changes, rule.outputs, self.outputs)
        if self.has_figures and found:
            found[self.outputs[-1]] = self._push_figures(given[0], found)
        return [found.get(i) for i in self.outputs]

    def pullback(self, cotangents: _Arrays, needed: Sequence[bool]) -> list[Array | None]:
        """Returns the cotangents of the inputs that need one."""
        given = dict(zip(self.outputs, cotangents, strict=True))
        wanted = [i for i, is_needed in zip(self.inputs, needed, strict=True) if is_needed]
        rule = self.rule
        found = self._run(rule, "pullback", list(map(given.get, rule.outputs)), rule.inputs, wanted)
        if self.has_figures and cotangents[-1] is not None:
            term = self._pull_figures(cotangents[-1])
            found[0] = found[0] + term if found else term
        return [found.get(i) for i in self.inputs]
