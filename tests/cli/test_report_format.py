"""report.json follows its schema, and what earlier versions stored still opens.

Version 0.1.0 wrote the files in format-1/ from a synthetic capture. Never regenerate them.
"""

import json
from pathlib import Path

import jsonschema
import pytest
from support.host import ROOT, Report, analyse, run, sql
from synthetic.job import write_job
from synthetic.training import Job

STORED = Path(__file__).parent / "format-1"
SCHEMA = json.loads((ROOT / "docs/report.schema.json").read_text())
TYPES = {"int": int, "float": float, "text": str}


def test_reports_follow_the_schema(tmp_path):
    write_job(tmp_path, Job(ranks=2, steps=3, layers=1))
    for document in analyse(tmp_path).document, json.loads((STORED / "report.json").read_text()):
        jsonschema.validate(document, SCHEMA)
        for table in document["tables"].values():
            for row in table["rows"]:
                for column, value in zip(table["columns"], row, strict=True):
                    assert value is None or type(value) is TYPES[column["type"]]
                    assert type(value) is not int or abs(value) < 2**53


def test_a_stored_report_opens_whole():
    stored = Report((STORED / "report.json").read_text())
    assert stored["operators"]
    for table in stored.document["tables"]:
        assert sql(STORED / "report.json", f"SELECT * FROM `{table}`") == stored[table]
    run("diff", STORED, STORED, "--fail-above", 0)


def test_stored_partial_results_merge():
    stored = Report((STORED / "report.json").read_text())
    merged = Report(run("merge", STORED, "--json").stdout)
    for table in "captures", "operators", "kernels", "steps", "breakdown", "communication":
        assert len(merged[table]) == len(stored[table]) > 0
        assert all(then.items() <= now.items() for then, now in zip(stored[table], merged[table]))


@pytest.mark.parametrize("table", ['{"a": {"" ""}', '{"columns": [], "rows": []}}}'])
def test_a_report_with_a_broken_table_is_refused(tmp_path, table):
    text = '{"format": 1, "complete": true, "tables": {"t": ' + table
    (tmp_path / "report.json").write_text(text)
    assert "not a whole" in run("query", tmp_path, "t", status=2).stderr
