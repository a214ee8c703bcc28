"""Each operation on the stand-ins for TeNPy's arrays, against TeNPy's own on random arrays."""

import warnings

import numpy as np
import pytest
from samples import gaussian

import ketla

tenpy = pytest.importorskip("tenpy")

from tenpy.algorithms import dmrg
from tenpy.linalg import np_conserved as npc

from ketla.tenpy._resident import Resident, resident
from ketla.tenpy._scope import Scope, entering


class Engine:
    pass


@pytest.fixture(params=[[], [1], [3], [1, 2]], ids=str)
def array(request, rng):
    """Its legs have unsorted and repeated charges, and some of its blocks are missing."""
    chinfo = npc.ChargeInfo(request.param)

    def leg(qconj):
        charges = chinfo.make_valid(rng.integers(-1, 2, (5, chinfo.qnumber)))
        return npc.LegCharge.from_qind(chinfo, np.cumsum([0, 2, 1, 3, 1, 2]), charges, qconj)

    legs, total = [leg(1), leg(1), leg(-1)], [1] * chinfo.qnumber
    a = npc.Array.from_func(lambda shape: gaussian(rng, shape, complex), legs, complex, total)
    a._data, a._qdata = a._data[1:], a._qdata[1:].copy()
    return a.iset_leg_labels(["a", "b", "c"])


def served(function, array):
    with ketla.tenpy.enable(), entering(Scope(Engine(), is_served=True)):
        return function(resident(array))


def projected(a):
    a = a.copy()
    a.iproject(np.arange(9) % 3 > 0, "b")
    return a


def matrix(a):
    return a.combine_legs(["c", "a"], qconj=-1, new_axes=1)


def from_svd(a):
    u, s, vh = npc.svd(matrix(a), qtotal_LR=[a.qtotal, None], inner_labels=["r", "l"])
    return npc.tensordot(u.scale_axis(s**2, "r"), vh, 1).split_legs()


def from_eigh(a):
    w, v = npc.eigh(npc.tensordot(matrix(a).conj(), matrix(a), ["b*", "b"]).itranspose())
    return npc.tensordot(v.scale_axis(w**2, 1), v.conj(), [1, 1])


OPERATIONS = {
    "conj": lambda a: a.transpose(["c", "a", "b"]).conj(),
    "sum": lambda a: 2j * a - a.transpose(["b", "c", "a"]).transpose(["a", "b", "c"]) / 4,
    "scale": lambda a: a.scale_axis(np.arange(9.0), "b"),
    "project": projected,
    "gauge": lambda a: a.gauge_total_charge("c", 2 * a.qtotal).scale_axis(np.arange(9.0), "c"),
    "slice": lambda a: a.take_slice(4, "b"),
    "combine": matrix,
    "combine twice": lambda a: matrix(a).conj().combine_legs([1, 0]),
    "split": lambda a: matrix(a).split_legs(),
    "tensordot": lambda a: npc.tensordot(a, a.conj(), [["c", "a"], ["c*", "a*"]]),
    "svd": from_svd,
    "eigh": from_eigh,
    "pinv": lambda a: npc.pinv(matrix(a), 1e-8),
}


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_operation_is_served_and_agrees(array, name):
    expected, found = OPERATIONS[name](array.copy()), served(OPERATIONS[name], array)
    assert type(found) is Resident
    found.test_sanity()
    assert type(found) is npc.Array
    assert found.get_leg_labels() == expected.get_leg_labels()
    assert found.legs == expected.legs
    assert np.array_equal(found.qtotal, expected.qtotal)
    np.testing.assert_allclose(found.to_ndarray(), expected.to_ndarray(), rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize(
    "function",
    [
        npc.norm,
        lambda a: npc.inner(a, 1j * a.transpose(), do_conj=True),
        lambda a: npc.inner(a.conj(), a.scale_axis(np.arange(9.0), "a"), "range"),
        lambda a: npc.tensordot(a, a.conj(), 3),
        lambda a: npc.norm(a.extend("b", 2)),
        lambda a: npc.norm(matrix(a).scale_axis(np.arange(81.0), 1), 1),
    ],
)
def test_numbers_agree_whether_served_or_not(array, function):
    assert served(function, array) == pytest.approx(function(array.copy()))


def test_a_settled_array_shares_no_values_with_its_copies(array):
    first, second = served(lambda a: (a, a.copy()), array)
    first.iscale_prefactor(3.0)
    assert np.array_equal(second.to_ndarray(), array.to_ndarray())


def with_warnings(function, *arguments):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = function(*arguments)
    return result, {str(each.message)[:30] for each in caught if "unused" not in str(each.message)}


def test_every_truncation_is_tenpys(rng):
    """Each value but the first comes twice, up to a small gap, and in different sectors."""
    values = np.repeat(0.8 ** np.arange(60), 2)[1:] * (1 + 1e-5 * np.arange(119))
    leg = npc.LegCharge.from_qflat(npc.ChargeInfo([1]), np.arange(119) % 3)
    theta = npc.diag(7 * values, leg, labels=["a", "b"])
    choices = {
        "chi_max": [None, 1, 2, 10, 11, 60, 500],
        "chi_min": [None, None, 4, 30, 200],
        "degeneracy_tol": [None, None, 1e-3, 10.0],
        "svd_min": [None, 1e-14, 1e-3, 0.5, 0.9],
        "trunc_cut": [None, 1e-14, 1e-2, 0.9],
    }
    for _ in range(120):
        options = {name: among[rng.integers(len(among))] for name, among in choices.items()}

        def split(a, options=options):
            return dmrg.svd_theta(a, dict(options))

        own, own_warnings = with_warnings(split, theta)
        ours, our_warnings = with_warnings(served, split, theta)
        assert our_warnings == own_warnings, options
        assert np.sort(ours[1]) == pytest.approx(np.sort(own[1]), rel=1e-8), options
        assert (ours[3].eps, ours[4]) == pytest.approx((own[3].eps, own[4]), rel=1e-8), options
