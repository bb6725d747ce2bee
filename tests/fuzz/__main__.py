"""Runs libFuzzer targets side by side, from generated seeds."""

import argparse
import gzip
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from .samples import SAMPLES, kineto_job, put

BUILD = Path(os.environ["MSPROF_BUILD"]).resolve()
# As globs, since a plugin that is named exactly is refused where nothing feeds it.
ANALYSES = "breakdown*,idle*,launches*,[m]emory,advice*,communication*,stragglers*,slow-links*"
READERS = {
    "task-log": "ascend-hwts,op-shapes,step-trace",
    "ascend-marks": "ascend-hwts,aicpu-*,step-trace,run-info",
    "gpu": "gpu-*,cpu-ops,dynamic-shapes,host-info,input-pipeline,cluster-files,"
    "op-shapes,step-trace",
    "memory-plan": "memory-plan",
    "kineto": "kineto",
    "cann-tables": "cann*",
    "cann-timeline": "cann*",
}
RESULT_PLUGINS = "kineto,breakdown,communication,stragglers"
ROW = "{:<14}{:>10}{:>10}{:>8}{:>8}  {}"


def write_seeds(work: Path, first_bytes: list[int], texts: list[str]) -> None:
    """Each text plain and gzipped, behind each first byte and a small block size."""
    contents = [text.encode() for text in texts]
    contents += [gzip.compress(text[:20], mtime=0) + gzip.compress(text[20:]) for text in contents]
    for first in first_bytes:
        seeds = {f"{first}-{n}": bytes([first, 16, 0]) + text for n, text in enumerate(contents)}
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
    zeroed = "a line\n" * 73 + "x" + "\0" * 512 + "rest\nlast\n"
    write_seeds(
        work, [0, 1, 2, 63], [json.dumps(events), json.dumps(document, indent=1), lines, zeroed]
    )


def result_samples(work: Path) -> None:
    kineto_job(work / "job")
    samples = work / "samples"
    host = [str(BUILD / "framework" / "msprof-host"), "job", "--plugins", RESULT_PLUGINS]
    subprocess.run(
        [*host, "--shard", "0/1", "-o", samples / "parts"],
        cwd=work,
        check=True,
        stdout=subprocess.DEVNULL,
    )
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
            "query/lines": "operators\n\ntotal_ns:asc\nname~gemm,x\ncount>1\nrank!=1,2\nshare<0.5",
            "options/lines": "0,2-5\n1.5us-2s\nidle.gaps=5",
            "output/.msprof-host-files": "report.json\nmindspore/0/a.csv\n",
            "library/plugin.so": "",
        },
    )
    link = [
        "clang-19",
        "-xc",
        "-",
        "-shared",
        "-nostdlib",
        "-s",
        "-Wl,-z,noseparate-code,-z,norelro",
    ]
    subprocess.run([*link, "-o", samples / "library/plugin.so"], input=b"int a, b;", check=True)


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


def run(name: str, arguments: list[str], asan_options: str = "", log: IO[str] | None = None) -> int:
    """Runs a target among freshly made samples, and returns its exit status."""
    target = TARGETS[name]
    with tempfile.TemporaryDirectory(prefix="msprof-fuzz-", dir="/dev/shm") as work:
        (Path(work) / "seeds").mkdir()
        target.prepare(Path(work))
        program = BUILD / "tests" / "fuzz" / f"{target.program}-fuzzer"
        env = {
            "ASAN_OPTIONS": asan_options,
            "UBSAN_OPTIONS": "print_stacktrace=1",
            **os.environ,
            "TMPDIR": work,
            "MSPROF_BLOCK_BYTES": "2048",
            "MSPROF_FUZZ_PLUGINS": target.plugins,
            "MSPROF_PLUGIN_PATH": str(BUILD / "plugins"),
        }
        command = [str(program), "-timeout=20", "-malloc_limit_mb=512", *arguments]
        return subprocess.run(command, cwd=work, env=env, stdout=log, stderr=log).returncode


def fuzz(name: str, seconds: int) -> bool:
    """Prints the target's row, and returns whether it found nothing."""
    kept = BUILD / "fuzz" / name
    (kept / "corpus").mkdir(parents=True, exist_ok=True)
    arguments = [
        *(str(kept / "corpus"), "seeds"),
        f"-max_total_time={seconds}",
        f"-artifact_prefix={kept}/",
        "-print_final_stats=1",
        "-print_funcs=0",
        "-entropic_scale_per_exec_time=1",
        "-detect_leaks=0",  # leaks are still looked for once, at the end
        "-close_fd_mask=" + ("3" if name == "results" else "0"),
    ]
    with open(kept / "log", "w+", errors="replace") as log:
        # A replay shows where memory was allocated; noting that for every input is slow.
        status = run(name, arguments, "malloc_context_size=0:quarantine_size_mb=16", log)
        log.seek(0)
        text = log.read()
    figures = [
        ["0", *re.findall(rf"{label}: +(\d+)", text)][-1]
        for label in ("executed_units", "exec_per_sec", " cov", " corp")
    ]
    print(ROW.format(name, *figures, f"see {kept / 'log'}" if status else "none"), flush=True)
    return status == 0


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    add = parser.add_argument
    add("targets", nargs="*", metavar="TARGET", help="default: all of " + ", ".join(TARGETS))
    add("--seconds", type=int, default=300, help="for each target")
    add("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)), help="targets at a time")
    add("--replay", type=Path, metavar="FILE", help="run only this finding")
    options = parser.parse_args()
    if unknown := set(options.targets) - set(TARGETS):
        parser.error("no such target: " + ", ".join(sorted(unknown)))
    if options.replay:
        if len(options.targets) != 1:
            parser.error("--replay needs the one target that found it")
        sys.exit(run(options.targets[0], [str(options.replay.resolve())]))
    print(ROW.format("Target", "Runs", "A second", "Edges", "Corpus", "Findings"), flush=True)
    with ThreadPoolExecutor(options.jobs) as pool:
        clean = list(pool.map(partial(fuzz, seconds=options.seconds), options.targets or TARGETS))
    sys.exit(not all(clean))


main()
