"""Matrices, right-hand sides and options in every form that a caller may have them, right or wrong."""

import numpy as np
import pytest
import scipy.sparse

import arborlu
from support import HAS_GPU, assert_close, host, laplacian, matrix, random_values

FORMATS = ["csr", "csc", "coo", "bsr", "dia", "dok", "lil"]


@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("format", FORMATS)
def test_every_format_is_solved_and_refactored(format, kind):
    a, b = matrix(12), random_values(12)
    convert = getattr(scipy.sparse, f"{format}_{kind}")
    given = convert(a)
    lu = arborlu.splu(given)
    assert_close(a @ lu.solve(b), b)
    lu.refactor(convert(2 * a))
    assert_close(2 * a @ lu.solve(b), b)
    lu.refactor(3 * (given if format in ("csr", "csc", "coo") else given.tocsr()).data)
    assert_close(3 * a @ lu.solve(b), b)


@pytest.mark.parametrize("starts", ["int32", "int64", "uint16"])
@pytest.mark.parametrize("indices", ["int32", "int64", "int8"])
def test_every_index_type(starts, indices):
    a, b = matrix(20), random_values(20)
    assert_close(a @ arborlu.spsolve((a.data, a.indices.astype(indices), a.indptr.astype(starts)), b), b)


@pytest.mark.parametrize(
    "given, factored",
    [(given, "float64") for given in ("bool", "int8", "uint16", "int64", "longdouble", ">f8")]
    + [("float16", "float32"), (">f4", "float32"), ("clongdouble", "complex128"), (">c8", "complex64")],
)
def test_other_types_are_converted(given, factored):
    a = np.tril(np.ones((4, 4))).astype(given)
    x = arborlu.splu(a).solve(np.arange(1, 5))
    assert x.dtype == factored
    assert_close(x, np.ones(4), factored)


def test_duplicates_are_summed_as_scipy_does():
    rows, columns = np.array([1, 0, 1, 1]), np.array([1, 0, 0, 1])
    for values in (np.array([1.0, 2, 3, 4]), np.ones(4, bool)):
        a = scipy.sparse.coo_array((values, (rows, columns)))
        assert_close(a.toarray() @ arborlu.spsolve(a, [1, 2]), [1, 2])
    assert_close(arborlu.spsolve(([1.0, 2, 3, 2], (list(rows), list(columns))), [2, 6]), [1, 1])


def test_the_callers_arrays_are_neither_changed_nor_kept():
    a = scipy.sparse.csc_array(([1.0, 2, 3, 4, 9], [1, 0, 1, 1, 0], [0, 2, 4]), shape=(2, 2))
    arrays = a.data, a.indices, a.indptr
    before, dense = [array.copy() for array in arrays], a.toarray()
    b = np.ones(2)
    for array in (*arrays, b):
        array.flags.writeable = False
    lu = arborlu.splu(a)
    assert_close(dense @ lu.solve(b), b)
    assert all(map(np.array_equal, (a.data, a.indices, a.indptr), before))

    a = scipy.sparse.csc_array(tuple(before), shape=(2, 2))
    lu = arborlu.splu(a)
    a.sort_indices()  # In place, so the same index array now has another pattern.
    lu.refactor(a)
    assert_close(dense @ lu.solve(b), b)


@pytest.mark.parametrize("trans", "NTH")
def test_every_layout_of_b(place, dtype, trans):
    a, b = matrix(30, dtype=dtype), place.array(random_values((60, 6), dtype))
    lu = arborlu.splu(place.matrix(a), **place.options)
    assert lu.device == place.device
    operator = {"N": a, "T": a.T, "H": a.conj().T}[trans]
    for part in (b[:30], b[::2], b[:30, ::2], b[:30, 1], b[:30, :1], b[:30, :0], b.reshape(12, 30).T, b[:30].conj()):
        before = host(part).copy()
        x = lu.solve(part, trans)
        assert place.holds(x) and host(x).dtype == dtype
        assert_close(operator @ host(x), before, dtype)
        assert np.array_equal(host(part), before)


def test_x_has_the_layout_of_b(place):
    lu = place.factor(matrix(6), "general")
    assert host(lu.solve(place.array(np.ones((6, 3))))).flags.c_contiguous
    assert host(lu.solve(place.array(np.ones((3, 6))).T)).flags.f_contiguous


def test_reversed_broadcast_and_unaligned_b():
    a = matrix(10)
    unaligned = np.ndarray(10, "float64", bytearray(81), 1)
    unaligned[:] = 3
    for b in (random_values(10)[::-1], np.broadcast_to(1.0, (10, 3)), unaligned, random_values(10).astype(">f8")):
        assert_close(a @ arborlu.splu(a).solve(b), b)


def test_b_may_be_of_another_library_than_a(place):
    a, b = matrix(30), random_values(30)
    x = arborlu.splu(place.matrix(a), **place.options).solve(b)
    assert isinstance(x, np.ndarray)
    assert_close(a @ x, b)
    x = arborlu.splu(a).solve(place.array(b))
    assert place.holds(x)
    assert_close(a @ host(x), b)


def test_dense_matrices_and_tuples(place):
    a, b = matrix(15).tocoo(), random_values(15)
    triplets = place.array(a.data), (place.array(a.row), place.array(a.col))
    for given in (place.array(a.toarray()), triplets):
        assert_close(a @ host(arborlu.spsolve(given, place.array(b), **place.options)), b)


def test_refactor_takes_values_or_any_matrix(place):
    a, other, b = matrix(30), matrix(30, seed=5), place.array(random_values(30))
    lu = arborlu.splu(place.matrix(a), **place.options)
    steps = [(2 * a, place.array(2 * a.data)), (3 * a, place.matrix(3 * a)), (a, a), (other, place.matrix(other))]
    for now, given in [*steps, (2 * other, 2 * other.data)]:
        lu.refactor(given)
        assert_close(now @ host(lu.solve(b)), b)


def test_a_pattern_that_differs_in_one_index_is_noticed(place):
    a = 4 * np.eye(50)
    a[49, 0] = 1
    lu = arborlu.splu(place.matrix(a), **place.options)
    a[49, :2] = 0, 1
    lu.refactor(place.matrix(a))
    assert_close(a @ lu.solve(np.ones(50)), np.ones(50))


def test_the_same_pattern_is_not_analysed_again(place):
    a = laplacian(10, 10)
    lu = arborlu.splu(place.matrix(a), **place.options)
    analysis = lu.statistics["seconds_analysis"]
    lu.refactor(place.matrix(2 * a))
    assert lu.statistics["seconds_analysis"] == analysis


def test_b_may_have_scipys_name():
    assert_close(arborlu.splu([[2]]).solve(rhs=[4], trans="t"), [2])


def test_an_empty_system():
    assert arborlu.spsolve(scipy.sparse.csr_array((0, 0)), np.zeros(0)).shape == (0,)


def test_nothing_is_cast_down():
    lu = arborlu.splu(matrix(5, dtype="float32"))
    for call, argument in [(lu.solve, np.ones(5)), (lu.refactor, matrix(5)), (lu.refactor, matrix(5, seed=1))]:
        with pytest.raises(TypeError, match="from float64 to float32"):
            call(argument)
    assert arborlu.spsolve(matrix(5, dtype="float32"), np.ones(5, complex)).dtype == "complex128"


@pytest.mark.parametrize(
    "given, error, message",
    [
        (np.ones((2, 3)), ValueError, r"square matrices, but the shape is \(2, 3\)"),
        (np.ones(3), ValueError, "2 dimensions"),
        (None, ValueError, "2 dimensions"),
        (np.array([["a"]]), TypeError, "does not hold numbers"),
        (np.array([[1, 0], [np.nan, 1]]), arborlu.InvalidInputError, "(?i)nan|finite"),
        ((np.ones(2), np.array([0, 7]), np.arange(3)), arborlu.InvalidInputError, "7"),
        ((np.ones(2), np.array([0, 1]), np.array([0, 1, 9])), arborlu.InvalidInputError, "9"),
        ((np.ones(1), np.array([0, 1]), np.arange(3)), ValueError, r"values of shape \(1,\)"),
        ((np.ones(2), (np.arange(2), np.arange(1))), ValueError, "index arrays of 2 and 1"),
        ((np.ones(2), (np.arange(2.0), np.arange(2))), ValueError, "integers"),
        ((np.ones((2, 2)), (np.arange(2), np.arange(2))), ValueError, "are a vector"),
    ],
)
def test_a_bad_matrix_is_named(given, error, message):
    with pytest.raises(error, match=message):
        arborlu.splu(given)


def test_a_bad_index_of_a_large_matrix_is_named():
    a = laplacian(80, 80)
    a.indices[-1] = 10**9
    with pytest.raises(arborlu.InvalidInputError, match="1000000000"):
        arborlu.spsolve(a, np.ones(6400))


def test_a_factorization_is_usable_after_bad_input():
    a, b = matrix(8), random_values(8)
    lu = arborlu.splu(a)
    for call, argument, message in [
        (lu.solve, np.full(8, np.inf), "(?i)inf|finite"),
        (lu.solve, np.ones(7), "7 rows, not 8"),
        (lu.solve, 1.0, "a vector or a matrix"),
        (lambda trans: lu.solve(b, trans), "X", "'N', 'T', 'H'"),
        (lu.refactor, a.data[1:], f"{a.nnz} entries"),
        (lu.refactor, matrix(9), r"\(9, 9\)"),
    ]:
        with pytest.raises(ValueError, match=message):
            call(argument)
        assert_close(a @ lu.solve(b), b)
    for bad in (np.full(a.nnz, np.nan), np.full((8, 8), np.nan), (np.ones(8), np.arange(1, 9), np.arange(9))):
        with pytest.raises(arborlu.InvalidInputError):
            lu.refactor(bad)
        with pytest.raises(arborlu.InvalidInputError):
            lu.solve(b)
        lu.refactor(a)
        assert_close(a @ lu.solve(b), b)
    with pytest.raises(arborlu.InvalidInputError):
        lu.refactor(bad)
    with pytest.raises(arborlu.InvalidInputError, match="needs a matrix"):
        lu.refactor(a.data)


@pytest.mark.parametrize(
    "options, statistic, value",
    [
        ({"ordering": "amd"}, "ordering", "amd"),
        ({"ordering": "metis"}, "ordering", "metis"),
        ({"ordering": np.arange(144)[::-1]}, "ordering", "user"),
        ({"permc_spec": "NATURAL"}, "ordering", "natural"),
        ({"options": {"ColPerm": "NATURAL", "Equil": False}}, "ordering", "natural"),
        ({"threads": np.int32(2)}, "threads", 2),
        ({"mixed": True}, "mixed", 1),
        ({"compress": True}, "compression_tolerance", 1e-4),
        ({"compress": "always", "compression_tolerance": 1e-3}, "compression_tolerance", 1e-3),
        ({"device": "cpu", "memory_limit": 4e9, "tolerance": None, "repair_limit": 3}, "device", "cpu"),
    ],
)
def test_options_take_effect(options, statistic, value):
    assert arborlu.splu(laplacian(12, 12), **options).statistics[statistic] == value


@pytest.mark.parametrize(
    "options, error, message",
    [
        ({"thread": 2}, TypeError, "no option 'thread'"),
        ({"device": "cuda"}, ValueError, "'auto', 'cpu', 'gpu'"),
        ({"threads": 1.5}, ValueError, "threads must be an integer"),
        ({"threads": -1}, arborlu.InvalidInputError, "threads is -1"),
        ({"tolerance": 1}, arborlu.InvalidInputError, "tolerance"),
        ({"ordering": [0] * 144}, arborlu.InvalidInputError, "no permutation"),
        ({"permc_spec": "best"}, ValueError, "COLAMD"),
        ({"memory_limit": 1000}, MemoryError, "bytes"),
        *[({"device": "gpu"}, arborlu.DeviceError, "GPU|CUDA")] * (not HAS_GPU),
    ],
)
def test_a_bad_option_is_named(options, error, message):
    with pytest.raises(error, match=message):
        arborlu.splu(laplacian(12, 12), **options)
