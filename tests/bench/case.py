"""What the benchmark knows about one piece of work. Each module in cases/ lists some as CASES."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Input:
    """A generated folder, kept between runs under its name.

    `make(folder)` fills it and returns the right answer, known from the generator's own
    arithmetic, as anything JSON can hold.
    """

    name: str
    make: Callable[[Path], Any]


@dataclass(frozen=True)
class Outcome:
    stdout: str
    output: Path  # the folder given as {output}
    answer: Any  # what Input.make returned


@dataclass(frozen=True)
class Peer:
    """A script in peers/, run with the input folder and `args`. It prints one JSON value."""

    name: str
    script: str
    check: Callable[[Outcome], None]
    args: Sequence[str] = ()


@dataclass(frozen=True)
class Case:
    name: str
    input: Input
    args: Sequence[str]  # for msprof-host; {input}, {output} and {plugins} stand for folders
    check: Callable[[Outcome], None]  # asserts that the answer is right
    peers: Sequence[Peer] = ()
    baseline: str = "read"  # or "write": compare with writing as many bytes as {output} holds
    prepare: Sequence[Sequence[str]] = field(default_factory=list)  # untimed commands to run first
    # Targets. `against` names another case, which `max_against` bounds the ratio to.
    min_speedup: float | None = None
    max_baseline: float | None = None
    max_mib: float | None = None
    against: str | None = None
    max_against: float | None = None
