"""Benchmarks msprof-host through its command line, and prints the results as a Markdown table."""

import argparse
import fnmatch
import importlib
import os
import pkgutil
import subprocess
import tempfile
import traceback
from collections.abc import Iterator
from pathlib import Path

from bench import cases
from bench.case import Case
from bench.measure import Bench, Result

ROOT = Path(__file__).resolve().parents[2]
HEADER = "| Case | Input MiB | Time ms | Peak MiB | × floor | Fastest peer | Other ratio | Missed |"


def all_cases() -> dict[str, Case]:
    found: dict[str, Case] = {}
    for module in pkgutil.iter_modules(cases.__path__):
        for case in getattr(importlib.import_module(f"bench.cases.{module.name}"), "CASES", ()):
            assert case.name not in found, f"two cases are named {case.name}"
            found[case.name] = case
    return found


def cells(result: Result, results: dict[str, Result]) -> Iterator[str]:
    case, seconds = result.case, result.ours.seconds
    missed = []
    yield from (case.name, f"{result.input_bytes / 2**20:.1f}", f"{seconds * 1000:.0f}")
    yield f"{result.ours.mib:.0f}"
    if case.max_mib and result.ours.mib > case.max_mib:
        missed.append(f"≤ {case.max_mib:g} MiB")
    floor = seconds / result.baseline.seconds
    yield f"{floor:.1f} {case.baseline}"
    if case.max_baseline and floor > case.max_baseline:
        missed.append(f"≤ {case.max_baseline:g} × {case.baseline}")
    if result.peers:
        name, peer = min(result.peers.items(), key=lambda item: item[1].seconds)
        yield f"{peer.seconds / seconds:.1f} × {name} ({peer.seconds * 1000:.0f} ms)"
        if case.min_speedup and peer.seconds / seconds < case.min_speedup:
            missed.append(f"≥ {case.min_speedup:g} × peer")
    else:
        yield "not run" if case.peers else ""
    if case.against:
        ratio = seconds / results[case.against].ours.seconds
        yield f"{ratio:.2f} × {case.against}"
        if case.max_against and ratio > case.max_against:
            missed.append(f"≤ {case.max_against:.3g} × {case.against}")
    else:
        yield ""
    yield ", ".join(missed)


def main() -> None:
    build = Path(os.environ.get("MSPROF_BUILD", ROOT / "build"))
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("names", nargs="*", default=["*"], help="cases to run, as globs")
    parser.add_argument("--list", action="store_true", help="only name the cases")
    parser.add_argument("--repeats", type=int, default=5, help="runs to take the best of")
    parser.add_argument("--data", type=Path, default=build / "bench-data", help="keeps the inputs")
    parser.add_argument(
        "--peers", metavar="PYTHON", help="an interpreter with numpy, polars and duckdb"
    )
    options = parser.parse_args()
    known = all_cases()
    chosen = [name for name in known if any(fnmatch.fnmatch(name, g) for g in options.names)]
    if options.list:
        print(*chosen, sep="\n")
        return
    if not chosen:
        parser.error("no such case; see --list")

    results: dict[str, Result] = {}
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(build, options.data, Path(scratch), options.peers, options.repeats)

        def run(name: str) -> None:
            if name not in results:
                if other := known[name].against:
                    run(other)
                results[name] = bench.measure(known[name])
                print("|", " | ".join(cells(results[name], results)), "|", flush=True)

        print(HEADER, "|---|--:|--:|--:|--:|--:|--:|---|", sep="\n")
        wrong = []
        for name in chosen:
            try:
                run(name)
            except (AssertionError, subprocess.CalledProcessError):
                traceback.print_exc()
                wrong.append(name)
    if wrong:
        raise SystemExit(f"failed or gave a wrong answer: {', '.join(wrong)}")


main()
