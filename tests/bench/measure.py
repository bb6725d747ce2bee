"""Times whole processes, and checks what they printed."""

import json
import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench.case import Case, Input, Outcome


@dataclass(frozen=True)
class Timing:
    seconds: float
    mib: float  # of the largest process


@dataclass
class Result:
    case: Case
    input_bytes: int
    ours: Timing
    baseline: Timing
    peers: dict[str, Timing] = field(default_factory=dict)


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


@dataclass(frozen=True)
class Bench:
    build: Path
    data: Path
    scratch: Path
    peer_python: str | None
    repeats: int

    def generate(self, wanted: Input) -> tuple[Path, Any]:
        """The input's folder and right answer, made on first use."""
        folder, answer = self.data / wanted.name, self.data / f"{wanted.name}.answer.json"
        if not answer.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            answer.write_text(json.dumps(wanted.make(folder)))
            os.sync()  # so that writing it back does not run during the timing
        return folder, json.loads(answer.read_text())

    def run_once(self, command: Sequence[str]) -> Timing:
        # A process inherits its parent's peak memory, so a small program starts and measures it.
        memory = self.scratch / "memory"
        with open(self.scratch / "stdout", "wb") as stdout:
            started = time.perf_counter()
            subprocess.run(["time", "-f%M", f"-o{memory}", *command], stdout=stdout, check=True)
            seconds = time.perf_counter() - started
        return Timing(seconds, int(memory.read_text()) / 1024)

    def best(self, command: Sequence[str], reset: Callable[[], None] = lambda: None) -> Timing:
        """The fastest of several runs; fewer of them once they have taken five seconds."""
        runs: list[Timing] = []
        while len(runs) < self.repeats and sum(run.seconds for run in runs) < 5:
            reset()
            runs.append(self.run_once(command))
        return Timing(min(run.seconds for run in runs), max(run.mib for run in runs))

    def measure(self, case: Case) -> Result:
        folder, answer = self.generate(case.input)
        output = self.scratch / "output"

        def host(args: Sequence[str]) -> list[str]:
            places = {"input": folder, "output": output, "plugins": self.build / "plugins"}
            program = self.build / "framework" / "msprof-host"
            return [
                str(program),
                *(re.sub(r"{(\w+)}", lambda at: str(places[str(at[1])]), a) for a in args),
            ]

        def outcome() -> Outcome:
            return Outcome((self.scratch / "stdout").read_text(), output, answer)

        def clear() -> None:
            shutil.rmtree(output, ignore_errors=True)

        clear()
        for args in case.prepare:
            subprocess.run(host(args), stdout=subprocess.DEVNULL, check=True)
        reader = str(self.build / "tests" / "bench" / "baseline")
        self.run_once([reader, "read", str(folder)])  # into the page cache
        floor = [reader, case.baseline]
        ours = self.best(host(case.args), (lambda: None) if case.prepare else clear)
        case.check(outcome())
        if case.baseline == "write":
            filler = self.scratch / "filler"
            size = size_of(output) + (self.scratch / "stdout").stat().st_size
            baseline = self.best([*floor, str(filler), str(size)], lambda: filler.unlink(True))
            filler.unlink()
        else:
            baseline = self.best([*floor, str(folder)])
        result = Result(case, size_of(folder), ours, baseline)
        for peer in case.peers if self.peer_python else ():
            script = Path(__file__).parent / "peers" / peer.script
            command = [str(self.peer_python), str(script), str(folder), *peer.args]
            result.peers[peer.name] = self.best(command)
            peer.check(outcome())
        return result
