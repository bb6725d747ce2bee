"""What -o adds to a run on large reports, and that report.html stays within its bound."""

import json
import re
from dataclasses import replace

from bench.case import Case, Outcome
from bench.cases import clusters, kineto


def with_output(name: str, plain: Case) -> Case:
    def check(outcome: Outcome) -> None:
        report = (outcome.output / "report.json").read_text()
        plain.check(replace(outcome, stdout=report))
        page = (outcome.output / "report.html").read_bytes()
        assert len(page) < 10_000_000
        data = re.search(b'id="data">(.*?)</script>', page)
        assert data
        totals = {table["name"]: table["total"] for table in json.loads(data[1])["tables"]}
        assert totals["kernels"] == len(json.loads(report)["tables"]["kernels"]["rows"])

    args = ["{input}", "-o", "{output}"]
    return Case(name, plain.input, args, check, against=plain.name, max_against=1.5)


PLAIN = {case.name: case for case in (*clusters.CASES, *kineto.CASES)}
CASES = [
    with_output("page-1024-ranks", PLAIN["ranks-1024"]),
    with_output("page-million-names", PLAIN["kineto-million-names"]),
]
