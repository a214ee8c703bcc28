"""The effective Hamiltonians and the updates of the environments, each as one plan.

In the subscripts, a and b are the ket's bonds, x and z the bra's, and w, v and y the MPO's. The
sites are s and t on the ket, and S and T on the bra.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

from tenpy.algorithms.mps_common import OneSiteH, TwoSiteH, ZeroSiteH
from tenpy.networks.mpo import MPOEnvironment

from ketla._block_plans import BlockPlan
from ketla._block_tensor import BlockTensor
from ketla._hosts import Patch, Routine, check_mentions, replacing
from ketla.tenpy import _memory
from ketla.tenpy._products import operand
from ketla.tenpy._resident import Axes, Resident, Unserved, make_resident, or_else, resident, settle
from ketla.tenpy._scope import serving

_Letters = dict[str, str]

_LEFT = {"vR*": "x", "wR": "w", "vR": "a"}
_RIGHT = {"vL": "b", "wL": "y", "vL*": "z"}

# These give the attributes of each effective Hamiltonian, with a letter for each of their labels.
_HAMILTONIANS: dict[type, dict[str, _Letters]] = {
    ZeroSiteH: {"LP": _LEFT, "RP": _RIGHT | {"wL": "w"}},
    OneSiteH: {"LP": _LEFT, "W0": {"wL": "w", "wR": "y", "p0": "S", "p0*": "s"}, "RP": _RIGHT},
    TwoSiteH: {
        "LP": _LEFT,
        "W0": {"wL": "w", "wR": "v", "p0": "S", "p0*": "s"},
        "W1": {"wL": "v", "wR": "y", "p1": "T", "p1*": "t"},
        "RP": _RIGHT,
    },
}
_THETA = {"vL": "a", "p0": "s", "p1": "t", "vR": "b"}
_TO_BRA = str.maketrans("astb", "xSTz")

_KET = {"vL": "a", "p": "s", "vR": "b"}
_BRA = {"vL*": "x", "p*": "S", "vR*": "z"}
_OPERATOR = {"wL": "w", "wR": "y", "p": "S", "p*": "s"}


def _term(array: Any, letters: _Letters) -> tuple[str, BlockTensor]:
    """Returns the subscripts of an array's tensor, and that tensor."""
    tensor, axes = operand(array)
    if tensor.ndim != array.rank or not letters.keys() >= set(array._labels):
        raise Unserved(f"an array has the legs {array._labels}")
    by_axis: dict[Axes, str] = dict(zip(axes, array._labels, strict=True))
    return "".join([letters[by_axis[axis]] for axis in range(tensor.ndim)]), tensor


def _plan(terms: list[tuple[str, BlockTensor]], output: str, bound: range) -> BlockPlan:
    subscripts, tensors = zip(*terms, strict=True)
    return BlockPlan(f"{','.join(subscripts)}->{output}", *tensors, bound=bound)


def is_one_plan(operator: Any) -> bool:
    """A sum, a shift or a projection of effective Hamiltonians is not."""
    return type(operator) in _HAMILTONIANS


def planned(hamiltonian: Any, theta: Resident) -> tuple[BlockPlan, BlockTensor]:
    """Returns the plan that binds all but theta, and theta's tensor in the type of its results."""
    scope, parts = serving(), _HAMILTONIANS[type(hamiltonian)]
    assert scope is not None
    subscripts, vector = _term(theta, _THETA)
    arrays = [getattr(hamiltonian, name) for name in parts]
    if any(array.dtype.kind == "c" for array in arrays):
        vector = vector.astype(complex)
    plans = scope.plans_of(hamiltonian)
    key = subscripts, vector.dtype
    if key not in plans:
        terms, output = list(map(_term, arrays, parts.values())), subscripts.translate(_TO_BRA)
        plans[key] = _plan([*terms, (subscripts, vector)], output, range(len(terms)))
    return plans[key], vector


def _matvec(hamiltonian: Any, theta: Any) -> Any:
    theta = resident(theta)
    plan, vector = planned(hamiltonian, theta)
    return theta.copy()._hold(plan(vector))


def _extend(form: str, env: Any, site: int, part: Any) -> Any:
    """Returns the environment that also has this site, which is a left one for the form A."""
    _memory.make_room(_memory.device_room())
    ket = resident(env.ket.get_B(site, form=form))
    bra = (ket if env.bra is env.ket else resident(env.bra.get_B(site, form=form))).conj()
    operator = env.H.get_W(site)
    old, new, bond, side = (
        (_LEFT, "zyb", "vR", "wR") if form == "A" else (_RIGHT, "xwa", "vL", "wL")
    )
    terms = [_term(resident(part), old), _term(ket, _KET), _term(bra, _BRA)]
    plan = _plan([*terms, _term(operator, _OPERATOR)], new, range(3, 4))
    legs = [bra.get_leg(f"{bond}*"), operator.get_leg(side), ket.get_leg(bond)]
    result = make_resident(plan(*[tensor for _, tensor in terms]), legs, [f"{bond}*", side, bond])
    result.itranspose(list(old))
    # A cache on disk may save it from another thread.
    return result if env.cache.long_term_storage.trivial else settle(result)


def _replace_extension(own: Routine, form: str) -> Routine:
    check_mentions(own, "ket", "bra", "H", "get_B", "get_W")
    return or_else(own, partial(_extend, form))


def _replace_matvec(own: Routine, names: list[str]) -> Routine:
    check_mentions(own, *names)
    return or_else(own, _matvec)


def patches() -> Iterator[Patch]:
    for kind, parts in _HAMILTONIANS.items():
        yield replacing(kind, "matvec", partial(_replace_matvec, names=list(parts)))
    for name, form in (("_contract_LP", "A"), ("_contract_RP", "B")):
        yield replacing(MPOEnvironment, name, partial(_replace_extension, form=form))
