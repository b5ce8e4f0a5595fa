#!/usr/bin/env python3
"""Times a first solve with ArborLU, and with MUMPS and PARDISO where their programs were built.

Each case is compared with the peer that is right and faster in that measure: MUMPS tuned, if neither
default is right.
"""

import argparse
import json
import subprocess
from pathlib import Path
from statistics import geometric_mean, median

CASES = ["cd3d-64", "tet-30000", "helm3d-48", "stokes3d-28", "cd2d-1000", "circuit-1000000", "kkt-200000"]
PHASES = ("analysis", "factor", "solve")
WRONG = 1e-8

Figures = dict[str, float]


def measure(program: Path, count: int, *arguments: str) -> Figures | None:
    """Prints one row of medians. Returns the figures if the answer is right."""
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
    times = " ".join(f"{phase} {figures[phase]:6.2f}" for phase in PHASES)
    print(f"  {name:12} {times} s, error {figures['error']:.0e}", flush=True)
    return figures if figures["error"] <= WRONG else None


def compare(folder: Path, case: str, runs: int) -> tuple[float, float] | None:
    """How many times faster the factorization and the whole first solve are."""
    print(Path(case).stem)
    ours = measure(folder / "bench_cpu", runs, case)
    if ours is None:
        raise SystemExit("ArborLU did not solve it")
    share = ours["flops"] / ours["factor"] / ours["gemm_rate"]
    memory = ours["resident_bytes"] / ours["factor_bytes"]
    print(f"  {'':12} {share:.0%} of DGEMM's rate, resident {memory:.2f} times the factors")
    peers = [measure(folder / name, runs, case) for name in ("bench_mumps", "bench_pardiso")]
    right = [f for f in (peers if any(peers) else [measure(folder / "bench_mumps", runs, case, "tuned")]) if f]
    if not right:
        return None
    factor, whole = (min(f[key] for f in right) / ours[key] for key in ("factor", "whole"))
    print(f"  faster by    factor {factor:.2f}, whole {whole:.2f}", flush=True)
    return factor, whole


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the programs are: build/TEST/bench")
    parser.add_argument("cases", nargs="*", default=CASES, help="FAMILY-SIZE or FILE.csr")
    parser.add_argument("--runs", type=int, default=3, help="to take the median of")
    args = parser.parse_args()
    ratios = [ratio for case in args.cases if (ratio := compare(args.folder.resolve(), case, args.runs))]
    if ratios:
        factor, whole = (geometric_mean(column) for column in zip(*ratios, strict=True))
        print(f"geometric mean: factor {factor:.2f}, whole {whole:.2f}")


if __name__ == "__main__":
    main()
