"""Block tensors: their legs, values, arithmetic, operations on legs, and files."""

import copy
import io
import os
import pickle
import resource
import zipfile
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from block_samples import (
    BOSONIC,
    FERMIONIC,
    SPIN,
    U1,
    WIDE,
    allowed,
    index_charges,
    random_dense,
    random_leg,
    random_tensor,
)
from samples import check_close, check_same, gaussian

import ketla
from ketla import BlockTensor, Leg, Symmetry

LEGS = WIDE, SPIN, WIDE.conj()
SAVED = Path(__file__).with_name("block_tensor_version_1.npz")


def check_equal(a, b):
    assert (a.legs, a.total, a.dtype) == (b.legs, b.total, b.dtype)
    assert np.array_equal(a.to_dense(), b.to_dense())


def test_a_leg_reduces_its_charges_and_compares_by_value():
    leg = Leg(Symmetry("U1", "Z3"), [(-1, -1), (2, 4)], [2, 5], "out")
    assert leg.charges.tolist() == [[-1, 2], [2, 1]] and leg.size == 7
    assert leg.conj().direction == "in" and leg.conj() != leg
    assert {leg, leg.conj().conj(), pickle.loads(pickle.dumps(leg))} == {leg}
    assert eval(repr(leg)) == leg
    assert leg != Leg(Symmetry("U1", "Z3", fermionic=[0]), leg.charges, leg.extents, "out")


@pytest.mark.parametrize("symmetry", BOSONIC + FERMIONIC, ids=repr)
def test_the_values_are_the_allowed_blocks_in_row_major_order(rng, symmetry, dtype):
    legs = [random_leg(rng, symmetry, 4) for _ in range(3)]
    total = sum(index_charges(leg)[0] for leg in legs)
    dense, mask = random_dense(rng, legs, total, dtype), allowed(legs, total)
    a = BlockTensor.from_dense(legs, dense, total)
    ends = [np.cumsum([0, *leg.extents]) for leg in legs]
    expected = {}
    for key in product(*(range(len(leg.extents)) for leg in legs)):
        window = tuple(slice(end[i], end[i + 1]) for end, i in zip(ends, key, strict=True))
        if mask[window].all():
            expected[key] = dense[window]
    sectors, blocks = a.to_blocks()
    assert list(map(tuple, sectors.tolist())) == list(expected)
    for key, block in zip(expected, blocks, strict=True):
        assert np.array_equal(block, expected[key]) and np.array_equal(a.block(*key), block)
    assert np.array_equal(a.values, np.concatenate([block.ravel() for block in expected.values()]))
    assert (a.shape, a.dtype, a.entries, a.legs) == (dense.shape, dtype, mask.sum(), tuple(legs))
    assert np.array_equal(a.to_dense(), dense)
    check_equal(BlockTensor.from_blocks(legs, sectors[::-1], blocks[::-1], total), a)


def test_blocks_that_are_left_out_are_zero():
    a = BlockTensor.from_blocks([WIDE, WIDE.conj()], [(1, 1)], [np.eye(3, dtype=int)])
    assert np.array_equal(a.to_dense(), np.diag([0.0, 0, 1, 1, 1, 0, 0, 0, 0]))
    assert BlockTensor.from_blocks([WIDE], [], []).norm() == 0


def test_a_numpy_vector_is_borrowed():
    values = np.arange(29.0)
    a = BlockTensor([WIDE, WIDE.conj()], values)
    assert a.values is values and a.device == "cpu"
    values[0] = 7
    a.block(2, 2)[0, 1] = -1
    assert a.to_dense()[0, 0] == 7 and values[14] == a.to_dense()[5, 6] == -1
    assert (a + a).device == "cpu" and np.array_equal((a + a).values, 2 * values)
    assert np.array_equal(a.with_values(np.arange(58)[::2]).values, np.arange(0, 58, 2))
    assert np.array_equal(a.with_values(values[::-1]).values, values[::-1])


def test_a_tensor_stays_in_the_backends_memory(rng):
    name, a = ketla.info().name, random_tensor(rng, LEGS)
    assert a.device == ("cpu" if name == "cpu" else f"{name}:0")
    on_host = a.to("cpu")
    assert on_host.device == "cpu" and on_host.values.flags.writeable and a.to() is a
    assert a.values.flags.writeable == (name == "cpu")
    for result in (a + on_host, on_host - a, on_host.to(), a.conj().transpose(), a.qr(2).Q):
        assert result.device == a.device
    check_equal(on_host.to(), a)
    check_equal(a.conj().to("cpu"), on_host.conj())


def test_values_outlive_their_tensor_and_its_context(rng):
    dense = random_dense(rng, LEGS, [0])
    a = BlockTensor.from_dense(LEGS, dense)
    view, values, expected = a.conj(), a.values, a.values.copy()
    del a
    ketla.trim()
    others = [BlockTensor.random(LEGS) for _ in range(9)]
    assert np.array_equal(view.to_dense(), dense) and np.array_equal(values, expected)
    assert len({other.norm() for other in others}) == 9


def test_a_tensor_without_blocks_works():
    a = BlockTensor.zeros(LEGS, total=9)
    assert a.values.shape == (0,) and a.sectors.shape == (0, 3) and not a.to_dense().any()
    assert (a + 2 * a).norm() == ketla.einsum("asb,asb", a.conj(), a) == 0
    check_equal(pickle.loads(pickle.dumps(a)), a)


def test_arithmetic_promotes_as_numpy_does(rng, dtype):
    a, b = random_tensor(rng, LEGS, dtype, [1]), random_tensor(rng, LEGS, "float32", [1])
    c = random_tensor(rng, LEGS, "complex64", [1])
    operations = [
        lambda a, b, c: a + b - c,
        lambda a, b, c: -a * 3 + (+b) / 4,
        lambda a, b, c: 2j * a.conj() - b.conj() / (1 + 1j),
        lambda a, b, c: np.float32(0.5) * a + a * np.complex64(1j),
        lambda a, b, c: a.astype("complex128"),
    ]
    dense = [tensor.to_dense() for tensor in (a, b, c)]
    for operation in operations:
        result, expected = operation(a, b, c).to_dense(), operation(*dense)
        assert result.dtype == expected.dtype
        check_close(result.astype("complex64"), expected, 8)
    assert a.norm() == ketla.norm(a) == pytest.approx(np.linalg.norm(dense[0]), rel=1e-6)
    assert c.vdot(a) == pytest.approx(np.vdot(dense[2], dense[0]), rel=1e-4)
    assert type(b.vdot(b)) is float


def test_a_tiny_tensor_can_be_normalised(dtype):
    tiny = np.finfo(dtype).tiny / 1024
    a = BlockTensor([SPIN, SPIN.conj()], np.array([3 * tiny, 4 * tiny], dtype))
    check_close((a / a.norm()).values, [0.6, 0.8])


def test_a_conjugate_has_reversed_legs_and_the_negated_total(rng):
    leg = Leg(Symmetry("U1", "Z3"), [(0, 0), (1, 1)], [2, 2])
    a = random_tensor(rng, [leg, leg], "complex128", [1, 1])
    b = a.conj()
    assert b.legs == (leg.conj(), leg.conj()) and b.total == (-1, 2)
    assert np.array_equal(b.values, a.values.conj()) and not b.values.flags.writeable
    assert np.array_equal(b.block(0, 1), a.block(0, 1).conj())
    check_equal(b.with_values(b.values), b)
    check_equal(b.conj(), a)


def test_special_tensors(dtype):
    assert np.array_equal(
        BlockTensor.identity([WIDE, SPIN], dtype=dtype).to_dense().reshape(18, 18), np.eye(18)
    )
    diagonal = np.arange(9).astype(dtype)
    check_same(BlockTensor.from_diagonal(WIDE, diagonal).to_dense(), np.diag(diagonal))
    q = BlockTensor.random_isometry(LEGS, rows=2, dtype=dtype, seed=1).to_dense().reshape(18, 9)
    check_close(q.conj().T @ q, np.eye(9))
    first, again, other = (BlockTensor.random([WIDE] * 4, dtype=dtype, seed=n) for n in (1, 1, 2))
    check_equal(first, again)
    assert first.values.std() == pytest.approx(1, abs=0.1) and first.vdot(other) != first.vdot(
        first
    )


def test_operations_on_a_leg_are_those_on_the_dense_axis(rng, dtype):
    a = random_tensor(rng, LEGS, dtype, [0])
    dense, factors = a.to_dense(), gaussian(rng, 9, dtype)
    mask = np.array([0, 0, 1, 0, 1, 1, 1, 0, 1], bool)
    inverses = np.where(abs(factors) > abs(factors).max() / 2, 1 / factors, 0)
    padded = a.pad(0, Leg(U1, [-1, 0, 1, 5], [2, 3, 6, 1]))
    taken = a.take(0, Leg(U1, [1, -1], [3, 1]), [8, -1, 5, 0])
    pairs = [
        (a.transpose(2, 0, 1), dense.transpose(2, 0, 1)),
        (a.transpose([1, -1, 0]), dense.transpose(1, 2, 0)),
        (a.transpose(), dense.T),
        (a.trace(0, -1), np.trace(dense, 0, 0, 2)),
        (a.scale(-1, factors), dense * factors),
        (a.scale(-1, abs(factors)), dense * abs(factors)),
        (a.scale(1, np.array([1j, 2], "complex64")), dense * np.array([[1j], [2]], "complex64")),
        (a.divide(2, factors, rtol=0.5), dense * inverses),
        (a.mask(2, mask), dense[..., mask]),
        (a.project(0, [1, 0, 2]), dense[[0, 5, 6]]),
        (padded, np.pad(dense, [(0, 3), (0, 0), (0, 0)])),
        (taken, np.stack([dense[8], 0 * dense[0], dense[5], dense[0]])),
        (a.direct_sum(2 * a, axes=1, merge=False), np.concatenate([dense, 2 * dense], 1)),
        (a.fuse(0, 1).unfuse(0, LEGS[:2]), dense),
        (a.flip(0).shift(1, 3).twist(0, 2), dense),
    ]
    for result, expected in pairs:
        check_same(result.to_dense(), expected)
    assert a.fuse(0, 1).legs[0] == Leg(U1, [-1, 0, 1, 2], [2, 5, 7, 4])
    assert [a.fuse(axes).shape for axes in ([-2, -1], range(3), 1)] == [(9, 18), (162,), (9, 2, 9)]
    assert a.flip(0).legs[0] == Leg(U1, [1, 0, -1], [2, 3, 4], "out")
    assert a.conj().shift(1, 3).total == (-3,)
    both = a.direct_sum(a, axes=(0, 2))
    assert both.legs[0] == Leg(U1, [-1, 0, 1], [4, 6, 8])
    assert both.norm() == pytest.approx(2**0.5 * a.norm(), rel=1e-5)


def test_the_repr_shows_the_structure():
    many = Leg(U1, range(8), direction="out")
    assert repr(BlockTensor([WIDE, many], np.zeros(7, "float32"))) == (
        "<BlockTensor (9, 8) of float32 on cpu, Symmetry('U1'), total (0,), 2 blocks with 7 entries\n"
        "  0: in  {-1: 2, 0: 3, 1: 4}\n"
        "  1: out {0: 1, 1: 1, 2: 1, 3: 1, 4: 1, 5: 1, and 2 more}>"
    )


OTHER = Leg(Symmetry("Z2"), [0, 1])
REFUSED = {
    r"'SU2', and must be 'U1'": lambda a: Symmetry("SU2"),
    "factor 0 is Z3, which has no parity": lambda a: Symmetry("Z3", fermionic=True),
    "fermionic is True, and must list the numbers": lambda a: Symmetry("U1", "U1", fermionic=True),
    "count fermions, such as": lambda a: Symmetry("U1", "U1", fermionic=0),
    r"fermionic is \[True, False\]": lambda a: Symmetry("U1", "U1", fermionic=[True, False]),
    r"fermionic is \[1, 0, 0\]": lambda a: Symmetry("U1", "U1", "Z2", fermionic=[1, 0, 0]),
    r"charges have shape \(1, 2\)": lambda a: Leg(U1, [(0, 1)]),
    "charges must be integers": lambda a: Leg(U1, [0.5]),
    "sector 1 has extent 0": lambda a: Leg(U1, [0, 1], [1, 0]),
    "direction is 'up'": lambda a: Leg(U1, [0], direction="up"),
    r"leg 1 has Symmetry\('Z2'\)": lambda a: BlockTensor.zeros([SPIN, OTHER]),
    "leg 1 is a int": lambda a: BlockTensor.zeros([SPIN, 2]),
    "at least one leg": lambda a: BlockTensor.zeros([]),
    r"total is \(1, 2\)": lambda a: BlockTensor.zeros(LEGS, (1, 2)),
    "a vector of 47 entries": lambda a: BlockTensor(LEGS, np.zeros(46)),
    r"at \(0, 1\).*add up to \(1\)": lambda a: BlockTensor.from_dense(
        [SPIN, SPIN.conj()], np.ones((2, 2))
    ),
    "leg 0 has extent 9": lambda a: BlockTensor.from_dense(LEGS, np.zeros((8, 2, 9))),
    r"\(0, 0, 1\) has shape \(3, 2\)": lambda a: BlockTensor.from_blocks(
        LEGS, [(0, 0, 1)], [np.ones((3, 2))]
    ),
    "comes twice": lambda a: BlockTensor.from_blocks([SPIN], [[1], [1]], [[1], [2]]),
    r"add up to \(1\)": lambda a: BlockTensor.from_blocks([SPIN], [[0]], [[1]]),
    "2 sectors for 3 legs": lambda a: a.block(0, 0),
    r"leg 1 .*charge \(-1\), not \(1\)": lambda a: a + a.flip(1),
    r"total charge \(.*\), and must have": lambda a: a - BlockTensor.zeros(LEGS, 1),
    "label 'a'": lambda a: ketla.einsum("asb,atc->stbc", a, a),
    "label 7": lambda a: ketla.ncon([a, a], [[7, -1, -2], [-3, 7, -4]]),
    "operand 1 is a ndarray": lambda a: ketla.einsum("asb,b", a, np.ones(9)),
    "operand 0 has 3 legs, but 2 labels": lambda a: ketla.einsum(a, [0, 1]),
    r"by to_dense\(\)": lambda a: ketla.inv(a),
    "complex": lambda a: (1j * a).astype(float),
    "axis 3 is out of bounds": lambda a: a.scale(3, np.ones(9)),
    "2 axes for 3 legs": lambda a: a.transpose(1, 0),
    "leg 0 has size 9": lambda a: a.mask(0, [True]),
    "mask must be booleans": lambda a: a.mask(1, [0, 1]),
    r"axes are \[0, 2\], and must be neighbours": lambda a: a.fuse(0, 2),
    r"axes are \[1, 0\]": lambda a: a.fuse(1, 0),
    r"axes are \[\]": lambda a: a.fuse(),
    "stands for the right factor, which has 2": lambda a: a.svd_truncated(2, start=a),
    "leg 2 has 3 sectors": lambda a: a.project(-1, [1]),
    "leg 0 of a is not what the legs fuse to": lambda a: a.unfuse(0, [SPIN, SPIN]),
    "rows must say how to part them": lambda a: a.qr(),
    "unexpected keyword argument 'max_rank'": lambda a: a.svd(2, max_rank=3),
    r"left_total is \(1, 2\)": lambda a: a.qr(2, left_total=(1, 2)),
    r"result has leg 1 = Leg.*'out'\), and must keep .*'in'": lambda a: ketla.lanczos(
        lambda x: x.flip(1), v0=a
    ),
    r"result has total = \(1,\), and must keep its argument's \(0,\)": lambda a: ketla.arnoldi(
        lambda x: x.shift(0, 1), v0=a
    ),
    "rows has 1 legs, and must have half": lambda a: a.expm(rows=1),
    "must leave one for the columns": lambda a: a.polar(3),
    "unsupported operand": lambda a: a * a,
}


@pytest.mark.parametrize("message", REFUSED)
def test_bad_input_is_refused_by_name(rng, message):
    with pytest.raises((TypeError, ValueError), match=message):
        REFUSED[message](random_tensor(rng, LEGS, total=[0]))


@pytest.mark.parametrize("symmetry", [BOSONIC[0], BOSONIC[-1], FERMIONIC[-1]], ids=repr)
def test_pickles_copies_and_files_give_the_tensor_back(rng, symmetry, dtype, tmp_path):
    plain = random_tensor(rng, [random_leg(rng, symmetry, 4) for _ in range(3)], dtype)
    for a in (plain, plain.conj(), plain.to("cpu")):
        a.save(tmp_path / "a")
        check_equal(BlockTensor.load(tmp_path / "a"), a)
        for again in (pickle.loads(pickle.dumps(a)), copy.copy(a), copy.deepcopy(a)):
            check_equal(again, a)
            assert again.device == a.device
    assert not np.shares_memory(copy.deepcopy(a).values, a.values)


def test_a_pickle_names_no_private_module(rng):
    assert b"ketla._" not in pickle.dumps(random_tensor(rng, LEGS))


def test_a_save_that_fails_leaves_the_old_file(tmp_path):
    old, new = BlockTensor.load(SAVED), BlockTensor.random([Leg(U1, [0], [10**4])])
    old.save(tmp_path / "a.npz")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    for name in "a.npz", "b.npz":
        with pytest.raises(OSError, match=f"File too large: .*{name}"):
            try:
                resource.setrlimit(resource.RLIMIT_FSIZE, (2**14, limits[1]))
                new.save(tmp_path / name)
            finally:
                resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert os.listdir(tmp_path) == ["a.npz"]
    check_equal(BlockTensor.load(tmp_path / "a.npz"), old)
    with pytest.raises(FileNotFoundError, match="missing/a.npz"):
        new.save(tmp_path / "missing" / "a.npz")


def test_a_save_keeps_a_link_and_the_mode_of_its_file(tmp_path):
    a, file, link = BlockTensor.load(SAVED), tmp_path / "file", tmp_path / "link"
    file.touch(0o600)
    link.symlink_to(file)
    a.save(link)
    assert link.is_symlink() and file.stat().st_mode & 0o777 == 0o600
    check_equal(BlockTensor.load(file), a)


def test_a_file_of_version_1_is_read():
    """Each entry of the file spells its own indices, so no other order of the values would pass."""
    symmetry, total = Symmetry("Z3", "U1", fermionic=[1]), (2, -1)
    legs = (
        Leg(symmetry, [(1, 0), (0, -1), (1, 0)], [2, 1, 3]),
        Leg(symmetry, [(0, 0), (1, 1)], [1, 2]),
        Leg(symmetry, [(0, 2), (2, 1), (1, 0), (1, 5)], [2, 3, 2, 1], "out"),
    )
    i, j, k = np.indices([leg.size for leg in legs])
    a = BlockTensor.load(SAVED)
    assert (a.legs, a.total, a.dtype, len(a.sectors)) == (legs, total, complex, 6)
    assert np.array_equal(a.to_dense(), allowed(legs, total) * (1 + i + 10 * j - 1j * k))
    a.save(written := io.BytesIO())
    with np.load(io.BytesIO(written.getvalue())) as new, np.load(SAVED) as old:
        assert new.files == old.files and all(np.array_equal(new[n], old[n]) for n in old)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 2}, "format version 2, and not 1, so it needs a newer Ketla"),
        ({"version": 2, "values": {}}, "needs a newer Ketla"),
        ({"format": "other"}, "lacks the format"),
        ({"extents": np.ones(9)}, "integers 'extents'"),
        ({"sector_counts": [3, 2, 3]}, "sector_counts do not add up"),
        ({"directions": [1, 1, 0]}, "directions must be 1 or -1"),
        ({"values": np.zeros(3)}, "a vector of 43 entries"),
        ({"values": np.array([1, None])}, "allow_pickle"),
        ({"moduli": [0, -2]}, "Z-2"),
    ],
)
def test_a_foreign_file_is_refused(changes, message, tmp_path):
    with np.load(SAVED) as arrays:
        np.savez(tmp_path / "a.npz", **{**arrays, **changes})
    with pytest.raises(ValueError, match=f"a.npz cannot be read as a block tensor: .*{message}"):
        BlockTensor.load(tmp_path / "a.npz")


def repacked(compression=zipfile.ZIP_STORED, **parts):
    """Returns the bytes of the saved sample, with some of its parts replaced or added."""
    with zipfile.ZipFile(SAVED) as old:
        parts = {name.removesuffix(".npy"): old.read(name) for name in old.namelist()} | parts
    with zipfile.ZipFile(stream := io.BytesIO(), "w", compression) as new:
        for name, data in parts.items():
            new.writestr(f"{name}.npy", data)
    return stream.getvalue()


@pytest.mark.parametrize(
    "rewritten",
    [
        lambda name, a: a.astype(a.dtype.newbyteorder()),
        lambda name, a: a.astype("S") if name == "format" else a,
        lambda name, a: a.astype("uint64") if name in ("extents", "sector_counts") else a,
        lambda name, a: a.astype("int32", "F") if a.dtype.kind == "i" else a,
    ],
)
def test_a_file_from_another_writer_is_read_whatever_else_it_holds(rewritten):
    with np.load(SAVED) as old:
        arrays = {name: rewritten(name, a) for name, a in old.items()}
    np.savez_compressed(stream := io.BytesIO(), **arrays, notes={"sweep": 3})
    check_equal(BlockTensor.load(stream), BlockTensor.load(SAVED))


def test_a_file_is_read_from_a_pipe_but_not_as_text():
    reading, writing = os.pipe()
    with open(writing, "wb") as stream:
        BlockTensor.load(SAVED).save(stream)
    with open(reading, "rb") as stream:
        check_equal(BlockTensor.load(stream), BlockTensor.load(SAVED))
    with open(SAVED) as text, pytest.raises(TypeError, match="a path or a binary file"):
        BlockTensor.load(text)


def test_the_last_of_several_tensors_in_a_file_is_not_taken_for_the_first():
    a, stream = BlockTensor.load(SAVED), io.BytesIO()
    a.save(stream)
    second = stream.tell()
    (2 * a).save(stream)
    for whole in stream.getvalue(), 2 * SAVED.read_bytes():
        with pytest.raises(ValueError, match="a file holds one tensor"):
            BlockTensor.load(io.BytesIO(whole))
    stream.seek(second)
    check_equal(BlockTensor.load(stream), 2 * a)


def test_a_wrong_header_is_refused_before_it_takes_memory():
    fields = {"descr": "<c16", "fortran_order": False, "shape": (2**40,)}
    np.lib.format.write_array_header_1_0(header := io.BytesIO(), fields)
    with pytest.raises(ValueError, match="'values' is too short for the shape"):
        BlockTensor.load(io.BytesIO(repacked(values=header.getvalue())))
    with pytest.raises(ValueError, match="cannot be read as a block tensor"):
        BlockTensor.load(io.BytesIO(repacked(values=header.getvalue().replace(b"}", b"("))))


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_LZMA])
def test_a_damaged_file_is_refused_or_read_rightly(rng, compression):
    whole, expected = repacked(compression), BlockTensor.load(SAVED)
    for length in range(0, len(whole), 97):
        with pytest.raises(ValueError, match="as a block tensor: it is cut short"):
            BlockTensor.load(io.BytesIO(whole[:length]))
    refused = 0
    for place in rng.permutation(len(whole))[:300]:
        damaged = bytearray(whole)
        damaged[place] ^= 1 << rng.integers(8)
        try:
            check_equal(BlockTensor.load(io.BytesIO(damaged)), expected)
        except ValueError as error:
            refused += "cannot be read as a block tensor" in str(error)
    assert refused > 150
