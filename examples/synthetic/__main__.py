"""Writes a synthetic training job, one PyTorch trace per rank. By default one rank is slow."""

import argparse
from pathlib import Path

from .job import write_job
from .training import CAUSES, Job


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m synthetic", description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, metavar="OUT_DIR")
    add("--ranks", type=int, default=Job.ranks)
    add("--steps", type=int, default=Job.steps)
    add("--layers", type=int, default=Job.layers, help="per pipeline stage")
    add("--seed", type=int, default=Job.seed)
    add("--noise", type=float, default=Job.noise, help="of a rank's pace from step to step")
    add("--spread", type=float, default=Job.spread, help="lasting differences between devices")
    add("--clock-skew-ns", type=int, default=Job.clock_skew_ns)
    add("--slow-rank", type=int, help="default: the one five eighths of the way up")
    add("--cause", choices=CAUSES, default=Job.cause)
    add("--slowdown", type=float, default=0.25, help="0 makes a healthy job")
    add("--stages", type=int, default=Job.stages, help="pipeline stages")
    add("--imbalance", type=float, default=Job.imbalance, help="extra work of the last stage")
    add("--no-overlap", dest="overlap", action="store_false", help="collectives block compute")
    options = vars(parser.parse_args())
    folder = options.pop("folder")
    if options["slow_rank"] is None:
        options["slow_rank"] = options["ranks"] * 5 // 8
    try:
        job = Job(**options)
    except ValueError as error:
        parser.error(str(error))
    write_job(folder, job)


main()
