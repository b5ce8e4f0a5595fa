"""An unmodified PETSc and SLEPc that have loaded the plug-in by -dll_append. run.sh starts this under mpirun."""

import ctypes
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from petsc4py import PETSc
from petsc_problems import (
    WORLD,
    PetscTest,
    cavity,
    distribute,
    floating_plates,
    gathered,
    mesh,
    noise,
    saddle_point,
    vector,
)
from slepc4py import SLEPc

LU = {"ksp_type": "preonly", "pc_type": "lu", "pc_factor_mat_solver_type": "arborlu"}
CHOLESKY = LU | {"pc_type": "cholesky"}
FAILED = PETSc.KSP.ConvergedReason.DIVERGED_PCSETUP_FAILED


def prefixed(prefix, options):
    return {prefix + name: value for name, value in options.items()}


def view(solver):
    """The text of -ksp_view and its like, on every rank."""
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "view")
        viewer = PETSc.Viewer().createASCII(str(file))
        solver.view(viewer)
        viewer.destroy()
        return WORLD.tompi4py().bcast(file.read_text() if WORLD.rank == 0 else None)


def call(function, *arguments):
    """For the functions that petsc4py lacks."""
    library = ctypes.CDLL(str(Path(sys.prefix, "lib/libpetsc.so")))
    handles = (ctypes.c_void_p(item.handle) if isinstance(item, PETSc.Object) else item for item in arguments)
    if getattr(library, function)(*handles) != 0:
        raise RuntimeError(f"{function} failed")


def schur_complement(factor, order):
    """Rank 0's, on every rank."""
    s, values = ctypes.c_void_p(), None
    call("MatFactorGetSchurComplement", factor, ctypes.byref(s), None)
    if WORLD.rank == 0:
        copy = PETSc.Mat().createDense(order, comm=PETSc.COMM_SELF)
        copy.assemble()
        call("MatCopy", s, copy, PETSc.Mat.Structure.SAME_NONZERO_PATTERN)
        values = copy.getDenseArray().copy()
    return WORLD.tompi4py().bcast(values)


def with_diagonal(a):
    """A with its whole diagonal stored."""
    a, places = sp.coo_matrix(a), np.arange(a.shape[0])
    return sp.csr_matrix((np.r_[a.data, 0.0 * places], (np.r_[a.row, places], np.r_[a.col, places])))


class Plugin(PetscTest):
    def solve(self, a, b, options, matrix=None):
        matrix = matrix or distribute(a)
        ksp, x = self.ksp(matrix, options), matrix.createVecRight()
        ksp.solve(vector(matrix, b), x)
        return ksp, gathered(x)

    def assert_solves(self, a, options, tolerance=1e-13, matrix=None):
        b = a @ noise(a.shape[0])
        ksp, x = self.solve(a, b, options, matrix)
        self.assertGreater(ksp.getConvergedReason(), 0)
        self.assert_solved(a, x, b, tolerance)
        return ksp

    def newton(self, a, cubic, b, options):
        """Solves A x + cubic x^3 = b."""
        linear = distribute(with_diagonal(a))
        weights, load = vector(linear, cubic), vector(linear, b)

        def residual(_, x, f):
            linear.mult(x, f)
            f.array += weights.array_r * x.array_r**3 - load.array_r

        def jacobian(_, x, j, __):
            linear.copy(j, PETSc.Mat.Structure.SAME_NONZERO_PATTERN)
            j.setDiagonal(3 * weights * x * x, PETSc.InsertMode.ADD_VALUES)

        snes, x = PETSc.SNES().create(), linear.createVecRight()
        snes.setFunction(residual, x.duplicate())
        snes.setJacobian(jacobian, linear.copy())
        self.configured(snes, options | {"snes_rtol": 1e-13, "snes_stol": 0}).solve(None, x)
        self.assertGreater(snes.getConvergedReason(), 0)
        return snes, gathered(x)

    def test_newton_analyses_once(self):
        for a, options in ((mesh(20, left=-1.5), LU), (mesh(20), CHOLESKY)):
            solution = 2 + noise(400)
            snes, x = self.newton(a, np.ones(400), a @ solution + solution**3, options)
            np.testing.assert_allclose(x, solution, atol=1e-8)
            self.assertGreater(snes.getIterationNumber(), 3)
            self.assertIn(f"analyses: 1, factorizations: {snes.getIterationNumber()}\n", view(snes))

    def test_adjoint_of_convection_against_finite_differences(self):
        """The gradient of w.u(T) with respect to u(0), for u' = -A u - u^3."""
        linear = distribute(mesh(8, left=-6.0))
        start, weights = noise(2, 64)

        def slope(_, __, u, f):
            linear.mult(-u, f)
            f.array -= u.array_r**3

        def jacobian(_, __, u, j, ___):
            (-linear).copy(j, PETSc.Mat.Structure.SAME_NONZERO_PATTERN)
            j.setDiagonal(-3 * u * u, PETSc.InsertMode.ADD_VALUES)

        def integrate(values):
            ts, u = PETSc.TS().create(), vector(linear, values)
            ts.setRHSFunction(slope, u.duplicate())
            ts.setRHSJacobian(jacobian, linear.copy())
            ts.setSaveTrajectory()
            ts.setTimeStep(0.05)
            steps = {"ts_type": "cn", "ts_max_steps": 5, "ts_exact_final_time": "stepover", "snes_rtol": 1e-12}
            self.configured(ts, LU | steps).solve(u)
            return ts, weights @ gathered(u)

        PETSc.Options().setValue("ts_trajectory_type", "memory")
        ts, _ = integrate(start)
        gradient = vector(linear, weights)
        ts.setCostGradients([gradient], None)
        ts.adjointSolve()
        self.assertIn("analyses: 1,", view(ts))
        for direction in 1e-5 * noise(4, 64)[2:]:
            difference = (integrate(start + direction)[1] - integrate(start - direction)[1]) / 2
            self.assertAlmostEqual(gathered(gradient) @ direction / difference, 1, delta=1e-6)

    def test_spectrum_slicing_of_a_saddle_point(self):
        a = saddle_point(60, 20)
        exact = np.linalg.eigvalsh(a.toarray())
        for partitions in {1, min(WORLD.size, 2)}:
            matrix = distribute(with_diagonal(a))
            matrix.setOption(PETSc.Mat.Option.SYMMETRIC, True)
            eps = SLEPc.EPS().create()
            eps.setOperators(matrix)
            slicing = {"eps_hermitian": None, "eps_interval": "-1.1,0.9", "eps_krylovschur_partitions": partitions}
            self.configured(eps, prefixed("st_", CHOLESKY) | slicing | {"st_type": "sinvert"}).solve()
            found = sorted(eps.getEigenvalue(k).real for k in range(eps.getConverged()))
            np.testing.assert_allclose(found, exact[(exact > -1.1) & (exact < 0.9)], atol=1e-8)

    def test_shift_and_invert_at_an_eigenvalue(self):
        a = mesh(12, ends=1.0)
        eps = SLEPc.EPS().create()
        eps.setOperators(distribute(a))
        inverted = {"eps_hermitian": None, "eps_target": 0, "st_type": "sinvert", "st_pc_factor_shift_type": "nonzero"}
        self.configured(eps, prefixed("st_", CHOLESKY) | inverted).solve()
        self.assertGreater(eps.getConverged(), 0)
        self.assertLess(abs(eps.getEigenvalue(0)), 1e-10)

    def test_inertia_counts_zero_eigenvalues(self):
        stored_zero = with_diagonal(sp.diags([2.0, 0.0, -4.0, 1.0, 1.0]))
        for a, expected in ((cavity(8)[0], (63, 1, 112)), (stored_zero, (1, 1, 3))):
            ksp = self.ksp(distribute(a), CHOLESKY)
            ksp.setUp()
            self.assertEqual(ksp.getPC().getFactorMatrix().getInertia(), expected)

    def with_schur(self, a, unknowns, options):
        matrix = distribute(a)
        ksp = self.ksp(matrix, options)
        ksp.getPC().setFactorSetUpSolverType()
        factor = ksp.getPC().getFactorMatrix()
        call("MatFactorSetSchurIS", factor, PETSc.IS().createGeneral(np.array_split(unknowns, WORLD.size)[WORLD.rank]))
        ksp.setUp()
        return matrix, ksp, factor

    def test_schur_complement(self):
        border = np.array([143, 7, 60, 61, 0, 99, 12], dtype=PETSc.IntType)
        inner = np.setdiff1d(np.arange(144), border)
        for a, options in ((mesh(12, left=-1.5), LU), (mesh(12) - 1.3 * sp.eye(144), CHOLESKY)):
            whole, b = a.toarray(), noise(144)
            a11, a12, a21, a22 = (whole[np.ix_(i, j)] for i in (inner, border) for j in (inner, border))
            matrix, ksp, factor = self.with_schur(a, border, options)
            x = matrix.createVecRight()
            for scale in (1, 3):
                matrix.scale(scale)
                ksp.setUp()
                exact = scale * (a22 - a21 @ np.linalg.solve(a11, a12))
                np.testing.assert_allclose(schur_complement(factor, len(border)), exact, atol=1e-10)
                ksp.solve(vector(matrix, b), x)
                self.assert_solved(scale * a, gathered(x), b)
            call("MatFactorInvertSchurComplement", factor)
            ksp.solveTranspose(vector(matrix, b), x)
            self.assert_solved(3 * a.T, gathered(x), b)

            matrix, ksp, _ = self.with_schur(a, border, options | {"mat_arborlu_solve_interior": None})
            ksp.solve(vector(matrix, b), x)
            self.assert_solved(a11, gathered(x)[inner], b[inner])
            np.testing.assert_array_equal(gathered(x)[border], 0)

    def test_solves_through_a_schur_complement_are_checked(self):
        border, b = np.arange(95, 100, dtype=PETSc.IntType), noise(100)
        inner = mesh(10).toarray()[:95, :95]
        nearly_singular_inside = mesh(10) - (np.linalg.eigvalsh(inner)[0] + 1e-9) * sp.eye(100)
        for a, solvable in ((nearly_singular_inside, True), (mesh(10, ends=1.0), False)):
            matrix, ksp, _ = self.with_schur(a, border, LU)
            x = matrix.createVecRight()
            ksp.solve(vector(matrix, b), x)
            self.assertEqual(ksp.getConvergedReason() > 0, solvable)
            if solvable:
                self.assert_solved(a, gathered(x), b, 1e-12)

    def test_a_cavity_with_free_pressure(self):
        for n in (8, 13, 24):
            a, b = cavity(n)
            for options in (LU, CHOLESKY):
                ksp, x = self.solve(a, b, options)
                self.assertGreater(ksp.getConvergedReason(), 0)
                self.assertLess(abs(b - a @ x).max(), 1e-10)

    def test_newton_in_a_cavity_with_free_pressure(self):
        """The last residuals carry rounding errors that lie outside the range."""
        a, b = cavity(12)
        cubic = 1.0 * (a.diagonal() != 0)
        _, x = self.newton(a, cubic, 5 * b, LU)
        self.assertLess(abs(a @ x + cubic * x**3 - 5 * b).max(), 1e-10)
        self.assertLess(abs(x).max(), 1e4)

    def test_an_inconsistent_system_fails_and_the_next_is_solved(self):
        a, b = cavity(8)
        source = b + np.eye(len(b))[-1]
        matrix = distribute(a)
        for method in ("preonly", "gmres"):
            ksp, x = self.solve(a, source, LU | {"ksp_type": method}, matrix)
            self.assertEqual(ksp.getConvergedReason(), FAILED)
            self.assertFalse(np.isfinite(x).any())
            self.assertRegex(view(ksp), "last failure: .*singular")
            x = matrix.createVecRight()
            ksp.solve(vector(matrix, b), x)
            self.assertGreater(ksp.getConvergedReason(), 0)
            self.assert_solved(a, gathered(x), b)

        many = PETSc.Mat().createDense((len(b), 1), array=vector(matrix, source).array.copy())
        ksp = self.ksp(matrix, LU)
        ksp.matSolve(many, many.duplicate())
        self.assertEqual(ksp.getConvergedReason(), FAILED)

        ksp, x = self.solve(a, source, LU | {"pc_factor_shift_type": "nonzero"})
        self.assertGreater(ksp.getConvergedReason(), 0)
        self.assertGreater(abs(x).max(), 1e10)
        self.assert_solved(a, x, source)

    def test_bad_values_are_failures_that_the_next_values_clear(self):
        a, b = sp.csr_matrix(mesh(10)), noise(100)
        for options in (LU, CHOLESKY):
            matrix = distribute(a)
            ksp, x = self.ksp(matrix, options), matrix.createVecRight()
            for value, cause in ((0.0, "singular"), (np.nan, "finite"), (0.0, "singular")):
                scales = vector(matrix, np.r_[np.ones(99), value])
                matrix.diagonalScale(scales, scales)
                ksp.solve(vector(matrix, b), x)
                self.assertEqual(ksp.getConvergedReason(), FAILED)
                self.assertRegex(view(ksp), f"last failure: .*{cause}")
                distribute(a).copy(matrix, PETSc.Mat.Structure.SAME_NONZERO_PATTERN)
                for load in (b * np.nan, b):
                    ksp.solve(vector(matrix, load), x)
                    self.assertEqual(ksp.getConvergedReason() > 0, load is b)
                self.assert_solved(a, gathered(x), b)

    def test_errors_name_their_cause(self):
        a, b = cavity(8)
        for options, cause in (
            ({"ksp_error_if_not_converged": None}, "singular"),
            ({"ksp_error_if_not_converged": None, "mat_arborlu_memory_limit": 1000}, "bytes"),
            ({"mat_arborlu_tolerance": 5}, "tolerance"),
            ({"mat_arborlu_grid": "3,1,1"}, "does not fit"),
            ({"mat_arborlu_ordering": "best"}, "dissection"),
        ):
            with self.assertRaises(PETSc.Error) as raised:
                self.solve(a, b + 1, LU | options)
            self.assertIn(cause, WORLD.tompi4py().bcast(str(raised.exception)))

    def test_options_reach_the_solver(self):
        chosen = {"ordering": "amd", "mixed": None, "threads": 2, "device": "cpu", "grid": f"{WORLD.size},1,1"}
        text = view(self.assert_solves(mesh(20, left=-1.5), LU | prefixed("mat_arborlu_", chosen)))
        for line in (f"cpu, grid: {WORLD.size} x 1 x 1", "ordering: amd", "rank 0: 2\n", "mixed precision: 1"):
            self.assertIn(line, text)
        unchecked = {"ksp_type": "fgmres", "ksp_rtol": 1e-13, "mat_arborlu_mixed": None, "mat_arborlu_check": False}
        self.assertIn(self.assert_solves(mesh(20), LU | unchecked, 1e-12).getIterationNumber(), range(2, 5))

    def test_cholesky_takes_one_triangle_or_solves_the_matrix_as_it_is(self):
        a = saddle_point(60, 20)
        self.assertIn("matrix: symmetric", view(self.assert_solves(a, CHOLESKY, matrix=distribute(sp.triu(a)))))
        ksp = self.assert_solves(mesh(10, left=-1.5), CHOLESKY)
        with self.assertRaises(PETSc.Error):
            ksp.getPC().getFactorMatrix().getInertia()

    def test_a_pattern_that_grows(self):
        a, b = sp.lil_matrix(mesh(10)), noise(100)
        matrix = distribute(a)
        ksp, _ = self.solve(a, b, LU, matrix)
        a[0, 99] = 0.5
        matrix.setOption(PETSc.Mat.Option.NEW_NONZERO_ALLOCATION_ERR, False)
        matrix.setValue(0, 99, 0.5)
        matrix.assemble()
        x = matrix.createVecRight()
        ksp.solve(vector(matrix, b), x)
        self.assert_solved(a, gathered(x), b)

    def test_ranks_without_rows(self):
        self.assert_solves(sp.csr_matrix([[3.0]]), LU)
        self.assert_solves(sp.csr_matrix([[3.0]]), {"pc_type": "bjacobi"} | prefixed("sub_", LU))

    def test_inside_other_preconditioners(self):
        a, outer = mesh(24, left=-1.5), {"ksp_type": "fgmres", "ksp_rtol": 1e-11}
        for kind, prefix in (("asm", "sub_"), ("redundant", "redundant_")):
            self.assert_solves(a, outer | {"pc_type": kind} | prefixed(prefix, LU), 1e-10)

    def test_multigrid_with_a_singular_coarse_problem(self):
        for a, multigrid in floating_plates():
            matrix = distribute(a)
            matrix.setNullSpace(PETSc.NullSpace().create(constant=True))
            ksp = self.assert_solves(a, multigrid | prefixed("mg_coarse_", LU), 1e-9, matrix)
            self.assertLess(ksp.getIterationNumber(), 40)
            self.assertIn("ArborLU", view(ksp))

    def test_other_solvers_are_untouched(self):
        for options in (LU, CHOLESKY):
            ksp = self.assert_solves(mesh(10), options | {"pc_factor_mat_solver_type": "mumps"})
            self.assertNotIn("ArborLU", view(ksp))


if __name__ == "__main__":
    unittest.main(verbosity=2 if WORLD.rank == 0 else 0)
