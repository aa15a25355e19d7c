#!/usr/bin/env python3
"""Shows whether each command's CPU time and peak memory grow in step with its input.

    bench/data/growth.py WORK [--stays 3325 33250] [--only NAME...]

It simulates a record of each size in the empty folder WORK, and runs the commands on it with a short, fixed training.
The status is 1 if a command grows over 1.5 times as fast as the input.
"""

import argparse
import csv
import os
import subprocess
import sys
from pathlib import Path

PROGRAM = Path(__file__).resolve().parents[2] / "build/titrate"
MOST_GROWTH = 1.5
LEAST_SECONDS = 0.2  # Shorter times are mostly noise.
FIXED = "--validation 0 --ensemble 1"
VARIABLES = "heart_rate,map,glucose,creatinine,enteral_kcal,sofa"

# In order: each may use what those before it wrote.
COMMANDS = {
    "simulate": "simulate nutrition --stays {stays} --out record",
    "check": "check record",
    "grid": f"grid record --step 4 --until 48 --variables {VARIABLES} --out table.csv",
    "train trees": "train trees table.csv --label died --rounds 20 --validation 0 --out trees",
    "train lasso": "train lasso table.csv --label died --out lasso",
    "train transformer": f"train transformer table.csv --label died --epochs 1 {FIXED} --out transformer",
    "train cql": f"train cql trajectories.csv --steps 200 --alpha 0.5 {FIXED} --out cql",
    "predict, trees": "predict trees table.csv --out trees.csv",
    "predict, transformer": "predict transformer table.csv --out transformer.csv",
    "predict, cql": "predict cql trajectories.csv --out cql.csv",
    "evaluate, trees": "evaluate trees table.csv",
    "evaluate, cql": "evaluate cql trajectories.csv",
    "explain, trees": "explain trees table.csv --out shap.csv",
    "explain, lasso": "explain lasso table.csv --samples 32 --out kernel-shap.csv",
    "nutrition": "nutrition --data record --epochs 1 --ensemble 1 --shap-patients 2 --shap-samples 256 --out run",
    "predict, record": "predict run/models/transformer record --at 36 --out bedside.csv",
    "simulate steroids": "simulate steroids --stays {stays} --out sepsis",
    "steroids": "steroids --data sepsis --folds 2 --alpha 0.5 --steps 200 --refits 20 --shap-patients 2 --out dosing",
}


def write_trajectories(folder: Path) -> None:
    """The grid as episodes, with arbitrary actions and a reward for survival."""
    with (folder / "table.csv").open() as table, (folder / "trajectories.csv").open("w") as out:
        rows, writer = csv.reader(table), csv.writer(out)
        writer.writerow([*next(rows)[:-1], "action", "reward"])
        for number, (*state, died) in enumerate(rows):
            writer.writerow([*state, number * 7 // 5 % 3, {"0": 1, "1": -1, "": 0}[died]])


def measure(command: str, folder: Path) -> tuple[float, float]:
    """Seconds of CPU time and peak MiB. One thread, so that no time goes to waiting for another."""
    words = [str(PROGRAM), *command.split(), "--threads", "1", "--quiet", "--force"]
    child = subprocess.Popen(words, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"titrate {command} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("--stays", type=int, nargs=2, default=[3325, 33250])
    parser.add_argument("--only", nargs="+", choices=COMMANDS, default=COMMANDS, help="after a whole run in WORK")
    arguments = parser.parse_args()
    small, large = arguments.stays
    in_step = True
    print(f"| command | {small:,} stays | {large:,} stays | time grew | memory grew |\n{'| --- ' * 5}|")
    for name in arguments.only:
        costs = []
        for stays in arguments.stays:
            folder = arguments.work / str(stays)
            folder.mkdir(parents=True, exist_ok=True)
            costs.append(measure(COMMANDS[name].format(stays=stays), folder))
            if name == "grid":
                write_trajectories(folder)
        (seconds, memory), (more_seconds, more_memory) = costs
        cells = [f"{cost[0]:.2f} s, {cost[1]:.0f} MiB" for cost in costs]
        cells += [f"{more_seconds / seconds:.1f}", f"{more_memory / memory:.1f}"]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
        in_step &= max(more_seconds / max(seconds, LEAST_SECONDS), more_memory / memory) <= MOST_GROWTH * large / small
    sys.exit(0 if in_step else 1)


if __name__ == "__main__":
    main()
