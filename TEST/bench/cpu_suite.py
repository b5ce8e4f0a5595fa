#!/usr/bin/env python3
"""Times a first solve and a refactorization with ArborLU, and with MUMPS and PARDISO where their programs were built.

Each case is compared with the peer that is faster in that measure, among those that are right if any is: MUMPS tuned,
if neither default is right.
"""

import argparse
import json
import subprocess
from collections.abc import Iterable
from pathlib import Path
from statistics import geometric_mean, median

CASES = ["cd3d-64", "tet-30000", "helm3d-48", "stokes3d-28", "cd2d-1000", "circuit-1000000", "kkt-200000"]
PHASES = ("analysis", "factor", "solve")
MEASURES = ("factor", "whole", "refactor")
WRONG = 1e-8

Figures = dict[str, float]


def measure(program: Path, count: int, *arguments: str) -> Figures | None:
    """Prints one row of medians. Returns the figures, unless the program is missing or failed."""
    if not program.exists():
        return None
    runs = [subprocess.run([program, *arguments], capture_output=True, text=True, check=False) for _ in range(count)]
    name = " ".join([program.name.removeprefix("bench_"), *arguments[1:]])
    if failed := [run for run in runs if run.returncode != 0]:
        print(f"  {name:12} {failed[0].stderr.strip()}")
        return None
    reports: list[Figures] = [json.loads(run.stdout) for run in runs]
    figures = {key: median(report[key] for report in reports) for key in reports[0]}
    figures["whole"] = sum(figures[phase] for phase in PHASES)
    times = " ".join(f"{key} {1e3 * figures[key]:8.1f}" for key in (*PHASES, "whole"))
    print(f"  {name:12} {times} refactor {1e3 * figures['refactor']:8.2f} ms, error {figures['error']:.0e}", flush=True)
    return figures


def right(solvers: list[Figures | None]) -> list[Figures]:
    return [figures for figures in solvers if figures and figures["error"] <= WRONG]


def describe(ratios: Iterable[float]) -> str:
    return ", ".join(f"{key} {ratio:.2f}" for key, ratio in zip(MEASURES, ratios, strict=True))


def compare(folder: Path, case: str, runs: int) -> list[float] | None:
    """How many times faster each of the measures is."""
    print(Path(case).stem)
    ours = measure(folder / "bench_cpu", runs, case)
    if ours is None or not right([ours]):
        raise SystemExit("ArborLU did not solve it")
    share = ours["flops"] / ours["factor"] / ours["gemm_rate"]
    memory = ours["resident_bytes"] / ours["factor_bytes"]
    print(f"  {'':12} {share:.0%} of DGEMM's rate, resident {memory:.2f} times the factors")
    peers = [measure(folder / name, runs, case) for name in ("bench_mumps", "bench_pardiso")]
    if not right(peers):
        peers.append(measure(folder / "bench_mumps", runs, case, "tuned"))
    rivals = right(peers) or [figures for figures in peers if figures]
    if not rivals:
        return None
    ratios = [min(figures[key] for figures in rivals) / ours[key] for key in MEASURES]
    print(f"  faster by    {describe(ratios)}", flush=True)
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the programs are: build/TEST/bench")
    parser.add_argument("cases", nargs="*", default=CASES, help="FAMILY-SIZE or FILE.csr, which may end in :symmetric or :spd")
    parser.add_argument("--runs", type=int, default=3, help="to take the median of")
    args = parser.parse_args()
    ratios = [ratio for case in args.cases if (ratio := compare(args.folder.resolve(), case, args.runs))]
    if ratios:
        print(f"geometric mean: {describe(map(geometric_mean, zip(*ratios, strict=True)))}")
        print(f"worst: {describe(map(min, zip(*ratios, strict=True)))}")


if __name__ == "__main__":
    main()
