"""Runs the built msprof-host as a user would."""

import json
import os
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("MSPROF_BUILD", ROOT / "build")).resolve()
PROGRAM = BUILD / "framework" / "msprof-host"
# An emulator to run the program under, for cross builds.
COMMAND = [*shlex.split(os.environ.get("MSPROF_RUNNER", "")), str(PROGRAM)]


def environment(**changes):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("MSPROF_", "SLURM_"))}
    # Loading a cut-off library is meant to end in a plain SIGBUS.
    inherited.setdefault("ASAN_OPTIONS", "handle_sigbus=0")
    return {**inherited, **{key: str(value) for key, value in changes.items()}}


def run(*args, status=0, env=None, **options):
    """The finished process. `status` is the exit status it must have; None accepts any."""
    done = subprocess.run(
        [*COMMAND, *map(str, args)],
        capture_output=True,
        encoding="utf-8",
        env=environment(**(env or {})),
        timeout=300,
        **options,
    )
    assert "Sanitizer" not in done.stderr and "runtime error:" not in done.stderr, done.stderr
    assert status is None or done.returncode == status, (done.returncode, done.stderr)
    return done


class Report:
    """A report.json. `report["operators"]` is that table's rows as dictionaries."""

    def __init__(self, text, status=None):
        self.text = text
        self.status = status
        self.document = json.loads(text)

    def __contains__(self, table):
        return table in self.document["tables"]

    def __getitem__(self, table):
        table = self.document["tables"][table]
        names = [column["name"] for column in table["columns"]]
        return [dict(zip(names, row, strict=True)) for row in table["rows"]]

    def rows(self, table, **equal):
        return [row for row in self[table] if all(row[k] == v for k, v in equal.items())]

    def one(self, table, **equal):
        found = self.rows(table, **equal)
        assert len(found) == 1, found
        return found[0]

    def total(self, table, column, **equal):
        return sum(row[column] for row in self.rows(table, **equal))

    def counter(self, name, **equal):
        return self.one("counters", name=name, **equal)["value"]

    def errors(self):
        return self.rows("diagnostics", severity="error")


def analyse(*args, **options):
    """The report of `msprof-host --json ARGS`."""
    done = run("--json", *args, **options)
    return Report(done.stdout, done.returncode)


def sql(source, text, *args, **options):
    """The rows of a query. On raw input it reaches detail tables such as `spans`."""
    return json.loads(
        run("query", source, "--sql", text, "--format", "json", *args, **options).stdout
    )
