"""Times two ranks of one thread against one rank of one thread: ranks.py PROGRAM [JOB ...].

A job's time is the difference between a long and a short run, so that starting MPI and reading the table cancel. It
needs two idle cores and Open MPI. Exits 1 if a ratio is under the target.
"""

from __future__ import annotations

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LEAST_RATIO = 1.7
TRIES = 2
SEQUENCES, STEPS, WIDTH = 256, 36, 62  # The published transformer's.
TRAIN = "train transformer sequences.csv --label y --validation 0 --out model"
STUDY = "steroids --data record --out run --folds 2 --steps 50 --validation 0 --shap-patients 0"

# A command that ends in a flag for the amount of work, a short and a long amount, and what the amount counts.
JOBS = {
    "large-batch": (f"{TRAIN} --preset paper --batch {SEQUENCES} --epochs", 1, 9, f"a step of {SEQUENCES} sequences"),
    "small-batch": (f"{TRAIN} --preset paper --batch 12 --epochs", 1, 4, "an epoch in steps of 12 sequences"),
    "members": (f"{TRAIN} --ensemble 4 --epochs", 1, 21, "an epoch of four networks"),
    "refits": (f"{STUDY} --refits", 20, 220, "a refit of every value in the steroid study"),
    "explain": ("explain explained few.csv --out reasons.csv --samples", 200, 1200, "a coalition of 16 sequences"),
}
WITHOUT_TARGET = {"small-batch"}


def write_sequences(path: Path, count: int) -> None:
    draws = random.Random(0)
    lines = [",".join(["id", "step", "y", *(f"x{column}" for column in range(WIDTH))])]
    for row in range(count * STEPS):
        values = [round(draws.gauss(0, 1), 3) for _ in range(WIDTH)]
        lines.append(",".join(map(str, [*divmod(row, STEPS), int(values[0] > 0), *values])))
    path.write_text("\n".join(lines) + "\n")


def seconds(program: Path, ranks: int, arguments: str, folder: Path) -> float:
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", str(ranks)]
    command = [*launcher, str(program), *arguments.split(), "--threads", "1", "--device", "cpu", "--force", "--quiet"]
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> int:
    program = Path(sys.argv[1]).resolve()
    missed = False
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_sequences(folder / "sequences.csv", SEQUENCES)
        write_sequences(folder / "few.csv", 16)
        seconds(program, 1, "train transformer few.csv --label y --epochs 1 --ensemble 1 --out explained", folder)
        seconds(program, 1, "simulate steroids --stays 1000 --out record", folder)
        for job in sys.argv[2:] or JOBS:
            command, short, long, unit = JOBS[job]
            times = []
            for ranks in (1, 2):
                low, high = (
                    min(seconds(program, ranks, f"{command} {amount}", folder) for _ in range(TRIES))
                    for amount in (short, long)
                )
                times.append((high - low) / (long - short))
            ratio = times[0] / times[1]
            missed |= ratio < LEAST_RATIO and job not in WITHOUT_TARGET
            print(f"{job}, {unit}: one rank {1e3 * times[0]:.2f} ms, two {1e3 * times[1]:.2f} ms, {ratio:.2f}x")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
