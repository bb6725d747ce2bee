"""The summary, diff, query and the trace on real captures."""

import json

import pytest
from support.host import Report, analyse, run, sql
from support.traces import export_trace


@pytest.fixture
def mindbnb(corpus):
    def query(*args):
        source = corpus / "gpu-mindbnb/input"
        return json.loads(run("query", source, *args, "--format", "json").stdout)

    return query


def test_every_capture_has_a_summary_of_one_screen(corpus):
    for source in sorted(corpus.glob("*/input")):
        done = run(source, status=None)
        lines = done.stdout.splitlines()
        assert done.returncode in (0, 3) and 4 < len(lines) <= 55, source
        assert max(map(len, lines)) <= 100 and "none has rows" not in done.stdout, source


def test_the_mean_step_of_a_long_job(corpus):
    text = run(corpus / "ascend-job3/input").stdout
    assert "205.3809 ms on average over 322 steps, leaving out the first" in text


def test_operators_per_step_add_up_to_a_step_where_the_task_log_stops_early(corpus):
    source = corpus / "ascend-job3/input"
    report = Report(run("diff", source, source, "--json", "--fail-above", 0).stdout)
    assert report["diff_summary"][0]["base_ns"] == pytest.approx(205_380_900, abs=50)
    assert report.total("diff_operators", "base_ns") == pytest.approx(0.6 * 205_380_900, rel=0.03)
    assert {row["status"] for row in report["diff_operators"]} == {"same"}


def test_mindinsight_s_queries_give_its_answers(corpus, mindbnb):
    figures = json.loads((corpus / "gpu-mindbnb/expected/key-figures.json").read_text())
    *filters, paged = figures["original"]["queries"]
    tables = {"gpu_op_info": "operators", "gpu_cuda_activity": "kernels"}
    columns = {"op_type": "type", "name": "name", "stream_id": "stream"}
    signs = {"in": "=", "not_in": "!=", "partial_match_str_in": "~"}
    stored = "--plugins", "gpu-op-info,gpu-cuda-activity"
    for asked in filters:
        ((column, condition),) = asked["filter_condition"].items()
        ((sign, values),) = condition.items()
        where = columns[column] + signs[sign] + ",".join(values)
        assert len(mindbnb(tables[asked["table"]], "--where", where, *stored)) == asked["size"]
    # Its ties keep the file's order and ours the table's, so only the sort key is the same.
    counts = {row["name"]: row["count"] for row in mindbnb("operators", *stored)}
    page = mindbnb("operators", "--sort", "count", "--limit", 3, "--offset", 3, *stored)
    assert [row["count"] for row in page] == [counts["Default/" + n] for n in paged["op_names"]]


def test_numbers_sort_as_numbers(mindbnb):
    streams = [row["stream"] for row in mindbnb("kernels", "--sort", "stream:asc")]
    assert (streams[0], streams[-1]) == (7, 20)
    counts = [row["count"] for row in mindbnb("operator_types", "--sort", "count")]
    assert counts == [165, 120, 15, 15, 15]
    assert mindbnb("operator_types", "--sort", "share:asc")[-1]["type"] == "Custom"


@pytest.mark.parametrize(
    "capture", ["ascend-run2", "gpu-mindbnb", "kineto-bert-h100", "cann-pt-level1-2rank"]
)
def test_the_trace_holds_every_span(corpus, tmp_path, capture):
    source = corpus / capture / "input"
    trace = export_trace(source, tmp_path)
    (expected,) = sql(source, "SELECT count(*) AS spans, sum(duration_ns) AS ns FROM spans")
    assert len(trace.spans) == expected["spans"]
    assert sum(span["end"] - span["start"] for span in trace.spans) == expected["ns"]
    if capture == "kineto-bert-h100":
        assert len(trace.arrows) == analyse(source).total("launches", "tasks")
