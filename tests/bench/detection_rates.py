"""Measures how often the straggler of a synthetic job is named, and how often a healthy rank is.

    PYTHONPATH=examples:tests python3 -m bench.detection_rates build/framework/msprof-host

Jobs have 1% noise and clocks up to 3 ms apart; the slow rank is 5% slow. Every other job overlaps
communication with compute.
"""

import argparse
import json
import random
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from synthetic.job import write_job
from synthetic.training import CAUSES, Job

# Ranks, seeds for each cause, healthy seeds.
PLAN = ((4, 20, 100), (8, 20, 100), (64, 5, 20), (256, 2, 5), (1024, 1, 2))


def stragglers_of(program: Path, job: Job) -> list[tuple[int, str]]:
    with tempfile.TemporaryDirectory() as folder:
        write_job(Path(folder), job)
        done = subprocess.run([program, "--json", folder], capture_output=True, check=True)
    table = json.loads(done.stdout)["tables"]["stragglers"]
    rows = [dict(zip((c["name"] for c in table["columns"]), row)) for row in table["rows"]]
    return [(row["rank"], row["cause"]) for row in rows if row["cause"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("program", type=Path, help="msprof-host")
    parser.add_argument("--steps", type=int, default=5)
    parser.add_argument("--max-ranks", type=int, default=1024)
    parser.add_argument("--repeat", type=int, default=1, help="multiplies the number of seeds")
    options = parser.parse_args()

    print(f"| Ranks | {' | '.join(CAUSES)} | healthy jobs with a rank named |")
    print("|---" * (len(CAUSES) + 2) + "|")
    seed = 0
    for ranks, slowed, healthy in PLAN:
        if ranks > options.max_ranks:
            break
        cells = []
        for cause in (*CAUSES, None):
            seeds = range(seed, seed + options.repeat * (slowed if cause else healthy))
            hits = 0
            for seed in seeds:
                job = Job(ranks, options.steps, layers=2, seed=seed, overlap=seed % 2 == 0)
                if cause:
                    slow = random.Random(seed).randrange(ranks)
                    job = replace(job, slow_rank=slow, cause=cause)
                    hits += stragglers_of(options.program, job) == [(slow, cause)]
                else:
                    hits += bool(stragglers_of(options.program, job))
            seed = seeds.stop
            cells.append(f"{hits} of {len(seeds)}")
        print(f"| {ranks:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
