#!/usr/bin/env python3
"""Times the factorization on one and two one-thread ranks, beside SuperLU_DIST's pddrive3d on the same grids."""

import argparse
import os
import re
import subprocess
from pathlib import Path
from statistics import median

LAYERS = (1, 2)


def factor_seconds(command: list[str], layers: int, matrix: Path) -> float:
    """Both drivers print the same line for it."""
    grid = ["-r", "1", "-c", "1", "-d", str(layers)]
    output = subprocess.run(
        ["mpirun", "-n", str(layers), *command, *grid, str(matrix)],
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    return float(re.findall(r"FACTOR time\s+([\d.]+)", output)[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("driver", help="ArborLU's pddrive3d")
    parser.add_argument("matrices", type=Path, nargs="+", help="Matrix Market files")
    parser.add_argument("--superlu", help="SuperLU_DIST's pddrive3d")
    parser.add_argument("--runs", type=int, default=3, help="to take the median of")
    args = parser.parse_args()
    solvers = {"ArborLU": [args.driver, "--device", "cpu"]}
    if args.superlu:
        solvers["SuperLU_DIST"] = [args.superlu]
    for matrix in args.matrices:
        for name, command in solvers.items():
            runs = [[factor_seconds(command, layers, matrix) for layers in LAYERS] for _ in range(args.runs)]
            one, two = (median(column) for column in zip(*runs, strict=True))
            print(f"{matrix.stem:12} {name:12} {one:7.2f} s on one rank, {two:7.2f} s on two: {one / two:.2f}x", flush=True)


if __name__ == "__main__":
    main()
