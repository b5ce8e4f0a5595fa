"""Model problems, and a base class, for the tests that run in PETSc through either interface."""

import unittest
from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.sparse as sp
from petsc4py import PETSc

WORLD = PETSc.COMM_WORLD


def path(n: int, left: float = -1.0, ends: float = 2.0) -> sp.spmatrix:
    diagonal = np.full(n, 1.0 - left)
    diagonal[[0, -1]] = ends
    return sp.diags([np.full(n - 1, left), diagonal, np.full(n - 1, -1.0)], [-1, 0, 1])


def mesh(side: int, **kind: float) -> sp.spmatrix:
    return sp.kronsum(path(side, **kind), path(side, **kind))


def saddle_point(n: int, m: int) -> sp.spmatrix:
    b = sp.eye(m, n) + 2 * sp.eye(m, n, k=m)
    return sp.bmat([[path(n), b.T], [b, None]])


def cavity(n: int) -> tuple[sp.spmatrix, Any]:
    """Stokes flow on a staggered grid under a moving lid. The pressure is free up to a constant."""
    along, across, step = path(n - 1), path(n, ends=3.0), sp.eye(n - 1, n, k=1) - sp.eye(n - 1, n)
    gradient = sp.vstack([sp.kron(sp.eye(n), step), sp.kron(step, sp.eye(n))]) / n
    viscous = sp.block_diag([sp.kronsum(along, across), sp.kronsum(across, along)])
    a = sp.bmat([[viscous, gradient], [gradient.T, None]])
    b = np.zeros(a.shape[0])
    b[(n - 1) ** 2 : n * (n - 1)] = 2
    return a, b


def floating_plates() -> Iterator[tuple[sp.spmatrix, dict[str, Any]]]:
    """Neumann problems, with options for multigrid. Each coefficient rounds the coarse null pivot otherwise."""
    multigrid = {
        "ksp_type": "fgmres",
        "pc_type": "gamg",
        "pc_gamg_coarse_eq_limit": 200,
        "pc_gamg_parallel_coarse_grid_solver": None,
    }
    yield mesh(48, ends=1.0), multigrid | {"ksp_rtol": 1e-10}
    for coefficient in np.linspace(0.55, 1.95, 24):
        yield coefficient * mesh(48, ends=1.0), multigrid | {"ksp_rtol": 1e-9}


def nearly_symmetric(a: sp.spmatrix) -> Iterator[sp.spmatrix]:
    """Copies whose upper triangle is rounded otherwise, and one with five Dirichlet rows."""
    for share in (2e-15, 1e-13):
        yield sp.tril(a) + sp.triu(a, 1) * (1 + share)
    fixed = np.isin(np.arange(a.shape[0]), [0, 3, 7, 45, 59])
    yield sp.diags(1.0 * ~fixed) @ a + sp.diags(1.0 * fixed)


def distribute(a: Any, comm: Any = WORLD) -> PETSc.Mat:
    a = sp.csr_matrix(a)
    first, end = PETSc.Vec().createMPI(a.shape[0]).getOwnershipRange()
    mine = a[first:end].sorted_indices()
    return PETSc.Mat().createAIJ(a.shape, csr=(mine.indptr, mine.indices, mine.data), comm=comm)


def vector(a: PETSc.Mat, values: Any) -> PETSc.Vec:
    v = a.createVecLeft()
    v.array[:] = values[slice(*v.getOwnershipRange())]
    return v


def gathered(v: PETSc.Vec) -> Any:
    scatter, whole = PETSc.Scatter.toAll(v)
    scatter.scatter(v, whole)
    return whole.array.copy()


def noise(*shape: int) -> Any:
    return np.random.default_rng(1).standard_normal(shape)


class PetscTest(unittest.TestCase):
    def configured(self, solver: Any, options: dict[str, Any]) -> Any:
        prefix = f"case{len(PETSc.Options().getAll())}_"
        for name, value in options.items():
            PETSc.Options(prefix).setValue(name, value)
        solver.setOptionsPrefix(prefix)
        solver.setFromOptions()
        self.addCleanup(solver.destroy)
        return solver

    def ksp(self, a: PETSc.Mat, options: dict[str, Any]) -> PETSc.KSP:
        ksp = PETSc.KSP().create(a.comm)
        ksp.setOperators(a)
        return self.configured(ksp, options)

    def assert_solved(self, a: Any, x: Any, b: Any, tolerance: float = 1e-13) -> None:
        scale = abs(a).sum(axis=1).max() * abs(x).max() + abs(b).max()
        self.assertLess(abs(b - a @ x).max() / scale, tolerance)
