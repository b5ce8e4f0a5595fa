"""What every kind of factorization shares: one solver of the C API, with its lock, its copies and its forks."""

import contextlib
import os
import threading
import weakref
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from . import _core, _options
from ._arrays import HOST, SCALARS, Array, DType, Library, cast, columns, library_of
from ._core import Contents, Device, Ordering, Statistic, Status
from ._errors import DeviceError, InaccurateError, InvalidInputError, SingularError, error_for
from ._options import Options, Trans
from ._progress import bar_for

Core = _core.Solver


class Solver:
    """The base of all factorizations.

    Threads may share one, and their calls then take turns. It can be pickled, copied and inherited by a fork.

    Attributes
    ----------
    shape : tuple of int
        That of the matrix.
    dtype : numpy.dtype
        The type of the factors and of the solutions.
    """

    shape: tuple[int, int]
    dtype: DType

    def __init__(self, shape: tuple[int, int], dtype: DType, options: Options) -> None:
        self.shape, self.dtype = shape, dtype
        self._options = _options.checked(options)
        self._has_solutions = True  # A solve writes x even if it fails. It does not if A is structurally singular.
        self._start()

    def _start(self) -> None:
        self._lock = threading.RLock()
        self._core: Core | None = self._new_core()
        self._came_from_host = True
        self._for_children: np.ndarray | None = None  # The saved factors, since a fork cannot use the GPU.
        with _registry_lock:
            _registry.add(self)

    def _new_core(self, **overrides: Any) -> Core:
        core = Core(SCALARS[self.dtype], bar_for(self._options.get("progress")))
        _options.configure(core, self._options | overrides)
        return core

    def _own_core(self) -> Core:
        if self._core is None:
            if self._for_children is None:
                raise DeviceError(
                    "this factorization is on a GPU, which a forked process cannot use; start the process with "
                    "'spawn', or pass the factorization to it as an argument"
                )
            self._load(self._for_children, "cpu")
        assert self._core is not None
        return self._core

    def _call(self, function: Callable[..., Status], *arguments: Any, on: Library = HOST) -> None:
        """Calls a method of the core, after the work that is queued on the stream of the library `on`."""
        with self._lock:
            core = self._core or self._own_core()
            core.set_stream(on.stream())
            status = function(core, *arguments)
            if status is not Status.success:
                raise error_for(status, core.message())

    def _analyse(self, library: Library, function: Callable[..., Status], *arguments: Any) -> None:
        self._came_from_host = not library.on_gpu
        with library.current():
            self._call(function, *arguments, on=library)

    def _factor(self, values: Array | None = None) -> None:
        """Factors the values of the analysis, or these."""
        with self._lock:
            self._own_core()
            self._for_children, self._has_solutions = None, False
            if values is None:
                self._call(Core.factor)
            else:
                library = library_of(values)
                values = cast(library, library.asarray(values), self.dtype)
                self._call(Core.refactor, library.export(values), on=library)
            self._has_solutions = True

    def _solve(self, function: Callable[..., Status], trans: Trans, b: Any, rows: int, rows_of_x: int) -> Array:
        """x from function(core, operation, b, x), as an array of b's library."""
        library, b = columns(b, rows, self.dtype)
        x = library.empty((rows_of_x, *b.shape[1:]), self.dtype, library.order(b))
        return self._solve_into(x, library, function, _options.operation(trans), library.export(b))

    def _solve_into(self, x: Array, library: Library, function: Callable[..., Status], *arguments: Any) -> Array:
        with self._lock:
            try:
                self._call(function, *arguments, library.export(x), on=library)
            except (SingularError, InaccurateError) as error:
                error.x = x if self._has_solutions else None
                raise
        return x

    def _statistic(self, statistic: Statistic) -> float:
        with self._lock:
            return self._own_core().statistic(statistic)

    @property
    def device(self) -> str:
        """Where the factors are: "cpu" or "gpu"."""
        return "gpu" if self._statistic(Statistic.device) == Device.gpu.value else "cpu"

    @property
    def statistics(self) -> dict[str, Any]:
        """Sizes, repairs, errors and times, such as ``factor_entries``, ``backward_error`` and ``seconds_factor``."""
        with self._lock:
            found: dict[str, Any] = {statistic.name: self._statistic(statistic) for statistic in Statistic}
            measures = ("seconds", "error", "tolerance", "mean")  # The others are counts.
            found = {name: v if any(word in name for word in measures) else int(v) for name, v in found.items()}
            return found | {"device": self.device, "ordering": Ordering(found["ordering"]).name}

    def __repr__(self) -> str:
        place = "GPU of the parent process" if self._core is None else self.device.upper()
        return f"<arborlu.{type(self).__name__} of shape {self.shape} and type {self.dtype}, on the {place}>"

    def _save(self, contents: Contents) -> np.ndarray:
        size = np.zeros(1, np.int64)
        with self._lock:
            self._call(Core.save, contents, None, size)
            saved = np.empty(size[0], np.uint8)
            self._call(Core.save, contents, saved, size)
        return saved[: size[0]]

    def _save_all(self) -> np.ndarray:
        try:
            return self._save(Contents.factors)
        except (InvalidInputError, SingularError):  # The last factorization failed.
            return self._save(Contents.analysis)

    def _restore(self, core: Core, saved: np.ndarray) -> Status:
        return core.load(saved)

    def _load(self, saved: np.ndarray, device: str) -> None:
        core = self._new_core(device=device)
        status = self._restore(core, saved)
        if status is Status.device_failure and device == "gpu":
            return self._load(saved, "cpu")
        if status is not Status.success:
            raise error_for(status, core.message())
        self._core = core

    def _state(self, saved: np.ndarray) -> dict[str, Any]:
        own = ("_lock", "_core", "_for_children", "_came_from_host")
        return {name: value for name, value in vars(self).items() if name not in own} | {"saved": (saved, self.device)}

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            return self._state(self._save_all())

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        saved = vars(self).pop("saved")
        self._start()
        self._load(*saved)

    def _copy_of_analysis(self) -> Self:
        """Another solver for this pattern, which needs values."""
        copy = object.__new__(type(self))
        with self._lock:
            copy.__setstate__(self._state(self._save(Contents.analysis)))
        copy._came_from_host = self._came_from_host
        return copy

    def _is_on_gpu(self) -> bool:
        return self._core is not None and self.device == "gpu"


# A fork waits for the calls of other threads, or the child would get their solvers half changed and locked.
_registry: "weakref.WeakSet[Solver]" = weakref.WeakSet()
_registry_lock = threading.RLock()
_fork_lock = threading.RLock()
_fork = threading.local()  # What the forking thread holds: `locks`, and the solvers `on_gpu`.


def _lock_all(locks: contextlib.ExitStack) -> set[Solver]:
    locked: set[Solver] = set()
    while True:
        with _registry_lock:
            waiting = set(_registry) - locked
            if not waiting:
                locks.enter_context(_registry_lock)
                return locked
        for solver in waiting:  # Its thread may make another solver, so the registry must be free meanwhile.
            locks.enter_context(solver._lock)
        locked |= waiting


def _before_fork() -> None:
    _fork.locks, _fork.on_gpu = contextlib.ExitStack(), []
    _fork.locks.enter_context(_fork_lock)
    _fork.on_gpu = [solver for solver in _lock_all(_fork.locks) if solver._is_on_gpu()]
    for solver in _fork.on_gpu:
        if solver._came_from_host and solver._for_children is None:
            solver._for_children = solver._save_all()


def _in_parent() -> None:
    _fork.on_gpu = []
    _fork.locks.close()


def _in_child() -> None:
    for solver in _fork.on_gpu:
        solver._core.abandon()
        solver._core = None
    _in_parent()


os.register_at_fork(before=_before_fork, after_in_parent=_in_parent, after_in_child=_in_child)
