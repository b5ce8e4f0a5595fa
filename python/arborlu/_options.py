"""The keyword options that every solver takes."""

import enum
from typing import Any, Literal, TypeAlias, TypedDict, TypeVar

from numpy.typing import ArrayLike

from . import _core
from ._arrays import index_list
from ._errors import error_for

Symmetry: TypeAlias = Literal["general", "symmetric", "hermitian", "positive_definite"]
Trans: TypeAlias = Literal["N", "T", "H"]
_Enum = TypeVar("_Enum", bound=enum.Enum)


class Options(TypedDict, total=False):
    """The keyword options of every function that factors a matrix. Most programs need none.

    Attributes
    ----------
    device : {"auto", "cpu", "gpu"}
        "auto" takes the GPU for a matrix that is on it, and otherwise where it is predicted to finish first.
    factorizations : int
        How many factorizations you expect with this pattern. The analysis works harder for more.
    threads : int
        By default ``OMP_NUM_THREADS``, or the cores that the process may use.
    ordering : {"auto", "dissection", "metis", "amd", "natural"} or array
        The fill-reducing ordering. An array lists the unknowns in the order in which to eliminate them.
    matching : {"auto", "never", "always"}
        Whether large entries are permuted to the diagonal.
    mixed : bool
        Keep the factors of a double-precision matrix in single precision while the solutions pass their check.
    compress : {"auto", "never", "always"} or bool
        Keep large fronts as low-rank tiles. "auto" does so where the exact factors do not fit the device.
    compression_tolerance : float
        The tolerance of the first compressed factors, by default 1e-4. Repairs tighten it.
    memory_limit : int
        The most bytes to hold on the device that factors.
    tolerance : float
        The largest backward error of a solution: by default 1e-12, or 1e-4 in single precision.
    pivot_threshold : float
        The least share of its column's largest entry that a searched pivot has, up to 0.5.
    repair_limit : int
        How often the factors of one set of values may be replaced. By default there is no limit.
    progress : bool or None
        Whether a call that takes over a second shows a bar. By default it does on a terminal or in a notebook.
    """

    device: Literal["auto", "cpu", "gpu"]
    factorizations: int
    threads: int
    ordering: Literal["auto", "dissection", "metis", "amd", "natural"] | ArrayLike
    matching: Literal["auto", "never", "always"]
    mixed: bool
    compress: Literal["auto", "never", "always"] | bool
    compression_tolerance: float
    memory_limit: int
    tolerance: float
    pivot_threshold: float
    repair_limit: int
    progress: bool | None


_INTEGERS, _REALS = dict(_core.Option.__members__), dict(_core.RealOption.__members__)
_CHOICES = {"device": _core.Device, "ordering": _core.Ordering, "matching": _core.Choice, "compress": _core.Choice}
_OPERATIONS = {name: operation for operation in _core.Operation for name in (operation.name, operation.name.lower())}


def member(kind: type[_Enum], value: Any, name: str) -> _Enum:
    if not isinstance(value, str) or value not in kind.__members__:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, kind.__members__))}, not {value!r}")
    return kind[value]


def operation(trans: str) -> _core.Operation:
    return _OPERATIONS.get(trans) or member(_core.Operation, trans, "trans")


def checked(options: Options) -> dict[str, Any]:
    """A copy that shares no array with the caller. An option of None has its default."""
    copy: dict[str, Any] = {}
    for name, value in options.items():
        if name not in Options.__optional_keys__:
            raise TypeError(f"there is no option {name!r}; the options are {', '.join(Options.__annotations__)}")
        if name == "ordering" and not isinstance(value, str | None):
            copy[name] = index_list(value, "an ordering").copy()
        elif name == "compress" and isinstance(value, bool):
            copy[name] = "always" if value else "never"
        elif value is not None:
            copy[name] = value
    return copy


def configure(core: _core.Solver, options: dict[str, Any]) -> None:
    for name, value in options.items():
        if name == "progress":
            continue
        if name == "ordering" and not isinstance(value, str):
            status = core.set_permutation(value)
        elif name in _REALS:
            status = core.set_real_option(_REALS[name], float(value))
        else:
            number = member(_CHOICES[name], value, name).value if name in _CHOICES else _integer(value, name)
            status = core.set_option(_INTEGERS[name], number)
        if status is not _core.Status.success:
            raise error_for(status, core.message())


def _integer(value: Any, name: str) -> int:
    """A float such as 4e9 is taken if it is whole."""
    if isinstance(value, str) or not abs(value) < 2**63 or value != int(value):
        raise ValueError(f"{name} must be an integer of up to 64 bits, not {value!r}")
    return int(value)
