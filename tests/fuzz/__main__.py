"""Runs libFuzzer targets one after another, from generated seeds."""

import argparse
import gzip
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from .samples import SAMPLES, kineto_job, put

BUILD = Path(os.environ["MSPROF_BUILD"]).resolve()
# As globs, since a plugin that is named exactly is refused where nothing feeds it.
ANALYSES = "breakdown*,idle*,launches*,[m]emory,advice*,communication*,stragglers*,slow-links*"
READERS = {
    "task-log": "ascend-hwts,op-shapes,step-trace",
    "ascend-marks": "ascend-hwts,aicpu-*,step-trace,run-info",
    "gpu": "gpu-*,cpu-ops,dynamic-shapes,host-info,input-pipeline,cluster-files",
    "memory-plan": "memory-plan",
    "kineto": "kineto",
    "cann-tables": "cann*",
    "cann-timeline": "cann*",
}
RESULT_PLUGINS = "kineto,breakdown,communication,stragglers"


def write_seeds(work: Path, first_bytes: list[int], texts: list[str]) -> None:
    """Each text plain and gzipped, behind each first byte and a small block size."""
    contents = [text.encode() for text in texts]
    contents += [gzip.compress(text[:20], mtime=0) + gzip.compress(text[20:]) for text in contents]
    for first in first_bytes:
        seeds = {f"{first}-{n}": bytes([first, 16]) + text for n, text in enumerate(contents)}
        put(work / "seeds", dict(seeds))


def csv_seeds(work: Path) -> None:
    table = (
        'Op Name,count,Start(us),share,shape\r\nAdd,3,1760000000000000.125,0.5,"2,""3"""\r\n'
        '"a\nb",1.2e3,N/A,1e-3,\r\n,,,,\r\nf(a, b),4,1.76E+15,.5,x'
    )
    semicolons = "\ufeffA title\n" + table.replace(",", ";").replace(".", ",")
    write_seeds(work, [0, 0b01111111, 0b01110100], [table, table.replace(",", "\t"), semicolons])


def stream_seeds(work: Path) -> None:
    events = [{"name": 'a\\"},{', "args": [{"n": n}, [1.5]]} for n in range(4)]
    document = {"inner": {"events": [1]}, "events": events, "rank": 3}
    lines = "\ufeffone\r\n\n  two \0three\n\0\0four and more"
    write_seeds(work, [0, 1, 2, 63], [json.dumps(events), json.dumps(document, indent=1), lines])


def result_samples(work: Path) -> None:
    kineto_job(work / "job")
    samples = work / "samples"
    host = [str(BUILD / "framework" / "msprof-host"), "job", "--plugins", RESULT_PLUGINS]
    subprocess.run([*host, "--shard", "0/1", "-o", samples / "parts"], cwd=work, check=True)
    report = subprocess.check_output([*host, "--json"], cwd=work)
    settings = {"plugins": ["gpu-*"], "disable": ["idle"], "options": {"idle": {"gaps": 5}}}
    put(
        samples,
        {
            "report/report.json": report,
            "config/config.json": {
                **settings,
                "clusters": {"a": settings, "b": {"plugin_path": []}},
            },
            "query/query": "operators\n\ntotal_ns:asc\nname~gemm,x\ncount>1\nrank!=1,2\nshare<0.5",
        },
    )


def capture_samples(name: str, work: Path) -> None:
    for write in SAMPLES[name]:
        write(work / "samples" / write.__name__)


class Target(NamedTuple):
    program: str
    prepare: Callable[[Path], None]
    plugins: str = ""


TARGETS = {
    "csv": Target("csv", csv_seeds),
    "stream": Target("stream", stream_seeds),
    "results": Target("results", result_samples, RESULT_PLUGINS),
    **{
        name: Target("plugins", partial(capture_samples, name), f"{readers},{ANALYSES}")
        for name, readers in READERS.items()
    },
}


def fuzz(name: str, seconds: int, replay: Path | None) -> bool:
    """Whether the target found nothing. Its corpus and findings are kept in the build folder."""
    target = TARGETS[name]
    kept = BUILD / "fuzz" / name
    (kept / "corpus").mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="msprof-fuzz-", dir="/dev/shm") as work:
        (Path(work) / "seeds").mkdir()
        target.prepare(Path(work))
        command = [
            str(BUILD / "tests" / "fuzz" / f"{target.program}-fuzzer"),
            *([str(replay.resolve())] if replay else [str(kept / "corpus"), "seeds"]),
            f"-max_total_time={seconds}",
            f"-artifact_prefix={kept}/",
            "-timeout=20",
            "-malloc_limit_mb=512",
            "-print_final_stats=1",
            "-detect_leaks=0",  # leaks are still looked for once, at the end
            "-close_fd_mask=" + ("3" if name == "results" and not replay else "0"),
        ]
        env = {**os.environ, "TMPDIR": work, "MSPROF_FUZZ_PLUGINS": target.plugins}
        env["MSPROF_PLUGIN_PATH"] = str(BUILD / "plugins")
        return subprocess.run(command, cwd=work, env=env).returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    add = parser.add_argument
    add("targets", nargs="*", metavar="TARGET", help="default: all of " + ", ".join(TARGETS))
    add("--seconds", type=int, default=300, help="for each target")
    add("--replay", type=Path, metavar="FILE", help="run only this finding")
    options = parser.parse_args()
    if unknown := set(options.targets) - set(TARGETS):
        parser.error("no such target: " + ", ".join(sorted(unknown)))
    names = options.targets or TARGETS
    if failed := [name for name in names if not fuzz(name, options.seconds, options.replay)]:
        sys.exit(f"findings in {', '.join(failed)}; see {BUILD / 'fuzz'}")


main()
