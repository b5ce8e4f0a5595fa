"""PETSc's own SuperLU_DIST solver, with ArborLU's library preloaded. run.sh starts this under mpirun."""

import contextlib
import ctypes
import os
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse as sp
from mpi4py import MPI
from petsc4py import PETSc
from petsc_problems import (
    WORLD,
    PetscTest,
    cavity,
    distribute,
    floating_plates,
    gathered,
    mesh,
    nearly_symmetric,
    noise,
    saddle_point,
    vector,
)
from slepc4py import SLEPc

LU = {"ksp_type": "preonly", "pc_type": "lu", "pc_factor_mat_solver_type": "superlu_dist"}
CHOLESKY = LU | {"pc_type": "cholesky", "mat_superlu_dist_rowperm": "NOROWPERM"}
LAYERED = {"mat_superlu_dist_3d": None, "mat_superlu_dist_d": min(WORLD.size, 2)}


def on_own_grid(a, options):
    """PETSc keeps one grid for each communicator, so a 3D one needs a communicator of its own."""
    return distribute(a, MPI.COMM_WORLD.Dup() if "mat_superlu_dist_3d" in options else WORLD)


class Petsc(PetscTest):
    @contextlib.contextmanager
    def arborlu_says(self, text, times=1):
        """Proves whose work it was: only ArborLU writes these lines, and only on rank 0."""
        with tempfile.TemporaryFile("w+") as log:
            saved = os.dup(2)
            os.dup2(log.fileno(), 2)
            try:
                yield
            finally:
                os.dup2(saved, 2)
                os.close(saved)
            log.seek(0)
            lines = [line for line in log if line.startswith("ArborLU ") and text in line]
        if WORLD.rank == 0:
            self.assertGreaterEqual(len(lines), times)

    def solve(self, a, options, tolerance=1e-13, says=None):
        matrix, b = on_own_grid(a, options), a @ noise(a.shape[0])
        ksp, x = self.ksp(matrix, options), matrix.createVecRight()
        with self.arborlu_says(says or f"factored n = {a.shape[0]} on the"):
            ksp.solve(vector(matrix, b), x)
        self.assertGreater(ksp.getConvergedReason(), 0)
        self.assert_solved(a, gathered(x), b, tolerance)

    def test_lu(self):
        self.solve(mesh(40, left=-1.5), LU)

    def test_3d(self):
        self.solve(mesh(40, left=-1.5), LU | LAYERED, says=f" x {min(WORLD.size, 2)}, factor entries")

    def test_zero_diagonal_without_refinement_or_row_permutation(self):
        self.solve(sp.csr_matrix(saddle_point(300, 100))[::-1], LU)

    def test_single_precision_factors_as_a_preconditioner(self):
        self.solve(mesh(40), LU | {"ksp_type": "fgmres", "ksp_rtol": 1e-13, "pc_precision": "single"}, 1e-12)

    def test_corpus(self):
        if "ARBORLU_CORPUS" not in os.environ:
            self.skipTest("ARBORLU_CORPUS is not set")
        for name in ("tuma1", "nnc1374"):
            (file,) = Path(os.environ["ARBORLU_CORPUS"]).rglob(f"{name}.mtx.gz")
            self.solve(sp.csr_matrix(scipy.io.mmread(file, spmatrix=False)), LU, 1e-12)

    def test_many_right_hand_sides(self):
        a, b = mesh(20, left=-1.5), noise(400, 17)
        for options in (LU, LU | LAYERED):
            matrix = on_own_grid(a, options)
            mine = np.asfortranarray(b[slice(*matrix.getOwnershipRange())])
            given = PETSc.Mat().createDense(b.shape, array=mine, comm=matrix.comm)
            x, one = given.duplicate(), matrix.createVecRight()
            ksp = self.ksp(matrix, options)
            with self.arborlu_says("factored"):
                ksp.solve(vector(matrix, b[:, 0]), one)
                ksp.matSolve(given, x)
                ksp.solve(vector(matrix, b[:, 1]), one)
            self.assert_solved(a, gathered(one), b[:, 1])
            for j in range(b.shape[1]):
                self.assert_solved(a, gathered(x.getColumnVector(j)), b[:, j])

    def test_newton(self):
        a, solution = mesh(20, left=-1.5), 2 + noise(400)
        linear = distribute(a)
        b = vector(linear, a @ solution + solution**3)

        def residual(_, x, f):
            linear.mult(x, f)
            f.array += x.array_r**3 - b.array_r

        def jacobian(_, x, j, __):
            linear.copy(j, PETSc.Mat.Structure.SAME_NONZERO_PATTERN)
            j.setDiagonal(3 * x * x, PETSc.InsertMode.ADD_VALUES)

        for reuse in ("SamePattern", "SamePattern_SameRowPerm", "DOFACT"):
            snes, x = PETSc.SNES().create(), linear.createVecRight()
            snes.setFunction(residual, x.duplicate())
            snes.setJacobian(jacobian, linear.copy())
            self.configured(snes, LU | {"snes_rtol": 1e-13, "mat_superlu_dist_fact": reuse})
            with self.arborlu_says("factored", times=4):
                snes.solve(None, x)
            self.assertGreater(snes.getConvergedReason(), 0)
            np.testing.assert_allclose(gathered(x), solution, atol=1e-8)

    def test_inertia(self):
        shifted = mesh(12) - 3.3 * sp.eye(144)
        below = int((np.linalg.eigvalsh(shifted.toarray()) < 0).sum())
        for a, expected in ((shifted, (below, 0, 144 - below)), (saddle_point(60, 20), (20, 0, 60))):
            for options in (CHOLESKY, CHOLESKY | LAYERED):
                matrix = on_own_grid(a, options)
                matrix.setOption(PETSc.Mat.Option.SYMMETRIC, True)
                ksp = self.ksp(matrix, options)
                with self.arborlu_says("factored"):
                    ksp.setUp()
                self.assertEqual(ksp.getPC().getFactorMatrix().getInertia(), expected)

    def test_inertia_of_nearly_symmetric_saddle_points(self):
        for a in nearly_symmetric(saddle_point(60, 20) - sp.diags([1.9] * 60 + [0.0] * 20)):
            below = int((np.linalg.eigvals(a.toarray()).real < 0).sum())
            matrix = distribute(a)
            matrix.setOption(PETSc.Mat.Option.SYMMETRIC, True)
            ksp = self.ksp(matrix, CHOLESKY)
            ksp.setUp()
            self.assertEqual(ksp.getPC().getFactorMatrix().getInertia(), (below, 0, 80 - below))

    def test_spectrum_slicing(self):
        for a in list(nearly_symmetric(saddle_point(60, 20)))[:2]:
            exact = np.linalg.eigvalsh(a.toarray())
            matrix = distribute(a)
            matrix.setOption(PETSc.Mat.Option.SYMMETRIC, True)
            eps = SLEPc.EPS().create()
            eps.setOperators(matrix)
            options = {f"st_{name}": value for name, value in CHOLESKY.items()}
            self.configured(eps, options | {"eps_hermitian": None, "eps_interval": "-1.1,0.9", "st_type": "sinvert"})
            with self.arborlu_says("factored", times=2):
                eps.solve()
            found = sorted(eps.getEigenvalue(k).real for k in range(eps.getConverged()))
            np.testing.assert_allclose(found, exact[(exact > -1.1) & (exact < 0.9)], atol=1e-8)

    def test_a_cavity_with_free_pressure(self):
        for n in (8, 13, 24):
            a, b = cavity(n)
            matrix = distribute(a)
            ksp, x = self.ksp(matrix, LU), matrix.createVecRight()
            with self.arborlu_says("factored"):
                ksp.solve(vector(matrix, b), x)
            self.assertGreater(ksp.getConvergedReason(), 0)
            self.assertLess(abs(b - a @ gathered(x)).max(), 1e-10)

    def test_an_inconsistent_system_fails_unless_tiny_pivots_are_replaced(self):
        a, b = np.ones((2, 2)), np.array([1.0, 0.0])
        matrix = distribute(a)
        with self.arborlu_says("info 2: "), self.assertRaises(PETSc.Error):
            self.ksp(matrix, LU).solve(vector(matrix, b), matrix.createVecRight())
        stored_zero = sp.csr_matrix(([2.0, 0.0, 4.0], [0, 1, 2], [0, 1, 2, 3]))
        for singular, load in ((a, b), (stored_zero, np.ones(3))):
            matrix = distribute(singular)
            ksp, x = self.ksp(matrix, LU | {"mat_superlu_dist_replacetinypivot": None}), matrix.createVecRight()
            ksp.solve(vector(matrix, load), x)
            self.assertGreater(ksp.getConvergedReason(), 0)
            self.assertGreater(x.norm(), 1e12)
            self.assert_solved(singular, gathered(x), load)

    def test_multigrid_with_a_singular_coarse_problem(self):
        coarse = {f"mg_coarse_{name}": value for name, value in LU.items()}
        for a, multigrid in floating_plates():
            matrix, b = distribute(a), a @ noise(a.shape[0])
            matrix.setNullSpace(PETSc.NullSpace().create(constant=True))
            ksp, x = self.ksp(matrix, multigrid | coarse), matrix.createVecRight()
            with self.arborlu_says("factored"):
                ksp.solve(vector(matrix, b), x)
            self.assertGreater(ksp.getConvergedReason(), 0)
            self.assertLess(ksp.getIterationNumber(), 40)
            self.assert_solved(a, gathered(x), b, 1e-9)

    def test_a_singular_matrix_is_a_failure_that_petsc_survives(self):
        a = sp.lil_matrix(mesh(10))
        a[0, :] = 0
        matrix = distribute(a)
        ksp = self.ksp(matrix, LU)
        with self.arborlu_says("singular"):
            ksp.solve(vector(matrix, noise(100)), matrix.createVecRight())
        self.assertEqual(ksp.getConvergedReason(), PETSc.KSP.ConvergedReason.DIVERGED_PCSETUP_FAILED)

    @unittest.skipIf(WORLD.size > 1, "PETSc's wbm ordering is serial")
    def test_weighted_matching(self):
        swaps = sp.diags([50.0, 1.0, 70.0], [-1, 0, 1], shape=(20, 20))
        _, columns = distribute(swaps).getOrdering("wbm")
        np.testing.assert_array_equal(columns.indices, np.arange(20) ^ 1)

    def test_petsc_keeps_its_own_orderings(self):
        libraries = Path("/proc/self/maps").read_text().splitlines()
        for line in libraries:
            if "/libamd" in line or "/libmetis" in line or "/libmpi." in line:
                self.assertIn(str(Path(sys.prefix).resolve()), line)
        self.assertTrue(hasattr(ctypes.CDLL(None), "arborlu_version"))


if __name__ == "__main__":
    os.environ["ARBORLU_VERBOSE"] = "1"
    unittest.main(verbosity=2 if WORLD.rank == 0 else 0)
