"""Real CANN exports against the vendor's own figures."""

import csv
import gzip
import json
from collections import Counter

import pytest
from support.host import analyse, sql

WITH_TASKS = [
    "cann-pt-level0-2rank",
    "cann-pt-level1-2rank",
    "cann-db-level1-2rank",
    "cann-llm-4rank",
]
SUMMARIES = ("step_trace_time.csv", "op_statistic.csv", "analysis.db", "communication*.json")
FIGURES = {
    "compute_ns": ("Computing", "computing"),
    "communication_ns": ("Communication", "communication"),
    "exposed_communication_ns": ("Communication(Not Overlapped)", "communication_not_overlapped"),
    "idle_ns": ("Free", "free"),
}


def expected(corpus, name):
    return json.loads((corpus / name / "expected" / "figures.json").read_text())


def linked(corpus, name, folder, *left_out):
    """The capture's input, less the files that match a pattern."""
    source = corpus / name / "input"
    for path in source.rglob("*"):
        if path.is_file() and not any(path.match(pattern) for pattern in left_out):
            link = folder / path.relative_to(source)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(path.resolve())
    return folder


def vendor_rows(corpus, name, rank, table):
    (path,) = (corpus / name / "input").glob(f"rank*{rank}_ascend_pt/*/{table}")
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def assert_breakdown(report, rank):
    (vendor,) = rank["step_trace_time"]
    for step in None, int(vendor.get("Step") or vendor["step"]):
        ours = report.one("breakdown", rank=rank["rank"], step=step)
        for column, (key, other_key) in FIGURES.items():
            figure = vendor.get(key, vendor.get(other_key))
            assert ours[column] == pytest.approx(figure * 1000, abs=100), column


@pytest.mark.parametrize(
    "name, hidden",
    [(name, ()) for name in WITH_TASKS]
    + [(name, ("kernel_details.csv",)) for name in WITH_TASKS[:2]],
)
def test_tasks_alone_give_the_vendors_breakdown(corpus, tmp_path, name, hidden):
    report = analyse(
        linked(corpus, name, tmp_path, *SUMMARIES, *hidden), "--plugins", "cann*,breakdown"
    )
    ranks = [
        r for r in expected(corpus, name)["ranks"] if {"kernel_details_rows", "row_counts"} & set(r)
    ]
    assert [row["rank"] for row in report["captures"]] == [rank["rank"] for rank in ranks]
    for rank in ranks:
        assert_breakdown(report, rank)


@pytest.mark.parametrize("hidden", ["*.csv.none", "step_trace_time.csv"])
def test_ranks_without_tasks_get_the_recorded_breakdown(corpus, tmp_path, hidden):
    report = analyse(
        linked(corpus, "cann-llm-4rank", tmp_path, hidden), "--plugins", "cann,breakdown"
    )
    for rank in expected(corpus, "cann-llm-4rank")["ranks"]:
        assert_breakdown(report, rank)


@pytest.mark.parametrize(
    "name, ranks, hidden",
    [
        ("cann-pt-level1-2rank", (0, 1), SUMMARIES),
        ("cann-pt-level1-2rank", (0, 1), (*SUMMARIES, "kernel_details.csv")),
        ("cann-pt-level1-2rank", (0, 1), ("trace_view.json.gz", "kernel_details.csv")),
        ("cann-llm-4rank", (0, 2), SUMMARIES),
    ],
)
def test_operator_types_equal_op_statistic(corpus, tmp_path, name, ranks, hidden):
    report = analyse(linked(corpus, name, tmp_path, *hidden), "--plugins", "cann")
    for rank in ranks:
        counts, totals = Counter(), Counter()
        for row in vendor_rows(corpus, name, rank, "op_statistic.csv"):
            counts[row["OP Type"]] += int(row["Count"])
            totals[row["OP Type"]] += float(row["Total Time(us)"]) * 1000
        compute = [
            row for row in report.rows("operator_types", rank=rank) if not row["type"].islower()
        ]
        assert {row["type"]: row["count"] for row in compute} == counts
        assert {row["type"]: row["total_ns"] for row in compute} == pytest.approx(totals, abs=100)


def test_timelines_of_2023_give_the_vendors_figures_for_each_iteration(corpus, tmp_path):
    name = "cann-2023-timeline-2dev"
    for source in (corpus / name / "input").rglob("*.json"):
        events = json.loads(source.read_text())
        overlap = {e["pid"] for e in events if e.get("args", {}).get("name") == "Overlap Analysis"}
        target = tmp_path / source.relative_to(corpus / name / "input")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(json.dumps([event for event in events if event["pid"] not in overlap]))
    report = analyse(tmp_path, "--plugins", "cann*,breakdown")
    assert len(report["captures"]) == 2 and len(report["steps"]) == 20
    for vendor in expected(corpus, name)["files"]:
        device, _, step = map(int, vendor["file"].removesuffix(".json").split("_")[-3:])
        assert report.one("steps", rank=device, step=step)["total_ns"] == round(
            vendor["Iteration Time"] * 1000
        )
        ours = report.one("breakdown", rank=device, step=step)
        for column, (key, _) in list(FIGURES.items())[:3]:
            assert ours[column] == pytest.approx(vendor[key] * 1000, abs=100)


def test_the_parts_of_a_2023_timeline_stand_in_for_the_whole(corpus, tmp_path):
    name = "cann-2023-timeline-2dev"
    whole = analyse(corpus / name / "input", "--plugins", "cann")
    parts = analyse(linked(corpus, name, tmp_path, "msprof_*"), "--plugins", "cann")
    assert parts["operators"] == whole["operators"] != []


def test_every_header_form_is_read_alone_and_in_its_folder(corpus):
    folder = corpus / "cann-csv-variants" / "input"
    together = analyse(folder, "--plugins", "cann,cann-counters", status=3)
    # Its publishers deleted one duration, and the corpus counts the wait that took its place.
    edited = "2023-09/op_summary_1.csv"
    error = together.one("diagnostics", plugin="cann", file=edited)
    assert (error["severity"], error["position"], error["count"]) == ("error", 17, 1)
    for capture, vendor in enumerate(expected(corpus, "cann-csv-variants")["files"]):
        status = 3 if vendor["file"] == edited else 0
        alone = analyse(folder / vendor["file"], "--plugins", "cann", status=status)
        for rows in alone["operators"], together.rows("operators", capture=capture):
            assert sum(row["count"] for row in rows) == vendor["rows"]
            assert sum(row["total_ns"] for row in rows) == pytest.approx(
                vendor["duration_sum"] * 1000, abs=10
            )


def test_ranks_stages_and_groups(corpus):
    report = analyse(corpus / "cann-llm-4rank" / "input", "--plugins", "cann*")
    assert [(row["rank"], row["device"]) for row in report["captures"]] == [
        (0, 0),
        (1, 1),
        (2, 4),
        (3, 5),
    ]
    assert [row["value"] for row in report.rows("run_info", key="pipeline_stage")] == list("0011")
    assert report.one("run_info", rank=3, key="world_size")["value"] == "4"
    assert report.one("run_info", rank=3, key="cann_version")["value"] == "8.3.RC1"
    assert report.one("groups", rank=2, role="pp")["group"] == "128"
    assert all(row["source"] == row["rank"] for row in report["links"])
    assert report.one("links", rank=2, group="128")["target"] == 0
    assert report.one("links", rank=3, group="691")["target"] == 2


def test_spans_and_recorded_collectives_name_operations_alike(corpus):
    rows = sql(
        corpus / "cann-llm-4rank" / "input",
        """SELECT s.rank, count(*) AS matched, max(abs(s.duration_ns - r.duration_ns)) AS apart
           FROM spans s JOIN recorded_collectives r
           USING (capture, name, type, "group", sequence, step)
           GROUP BY 1 ORDER BY 1""",
    )
    assert rows == [{"rank": 0, "matched": 15, "apart": 0}, {"rank": 2, "matched": 23, "apart": 0}]


def test_communication_totals_equal_the_vendors_from_json_and_database(corpus, tmp_path):
    query = """SELECT count(*) AS ops, sum(duration_ns) AS elapse, sum(wait_ns) AS wait,
               sum(transit_bytes) AS moved FROM recorded_collectives GROUP BY rank ORDER BY rank"""
    from_json = linked(corpus, "cann-llm-4rank", tmp_path / "json", "analysis.db")
    from_database = linked(corpus, "cann-llm-4rank", tmp_path / "db", "communication*.json")
    rows = sql(from_json, query)
    assert rows == sql(from_database, query)
    assert analyse(from_json)["links"] == analyse(from_database)["links"] != []
    for ours, rank in zip(rows, expected(corpus, "cann-llm-4rank")["ranks"], strict=True):
        parts = rank["communication_totals"]["step13"].values()
        assert ours["ops"] == sum(part["ops"] for part in parts)
        assert ours["elapse"] == round(sum(part["Elapse Time(ms)"] for part in parts) * 1e6)
        assert ours["wait"] == round(sum(part["Wait Time(ms)"] for part in parts) * 1e6)


def test_links_of_an_unlisted_group_have_positions_and_no_ranks(corpus):
    report = analyse(corpus / "cann-db-level1-2rank" / "input", "--plugins", "cann*")
    assert {row["target_position"] for row in report.rows("links", rank=0)} == set(range(1, 8))
    assert {(row["source"], row["target"]) for row in report["links"]} == {(None, None)}


@pytest.mark.parametrize("name", WITH_TASKS[:3])
def test_tasks_are_tied_to_their_launches_and_collectives_have_sizes(corpus, name):
    rows = sql(
        corpus / name / "input",
        """SELECT count(DISTINCT t.start_ns) AS tasks, min(t.start_ns - h.start_ns) AS delay,
                  sum(t.bytes) AS moved
           FROM spans t JOIN spans h USING (capture, correlation)
           WHERE t.rank = 0 AND t.kind IN ('compute', 'communication') AND h.kind = 'host'""",
    )
    # Without host calls, an operator that launched several tasks is tied to the first.
    assert rows[0]["tasks"] == 191 or ("level0" in name and rows[0]["tasks"] > 100)
    assert rows[0]["delay"] > -20_000  # the clocks of host and device are that far apart
    assert rows[0]["moved"] == 4 * (4097000 + 16781312 + 37752832 + 2469696)


@pytest.mark.parametrize("name", WITH_TASKS[:3])
def test_no_path_host_or_address_reaches_a_table(corpus, name):
    folder = corpus / name / "input"
    text = analyse(folder).text + json.dumps(
        sql(folder, 'SELECT DISTINCT name, lane, "group" FROM spans')
    )
    assert not any(secret in text for secret in ("/home/", "192.0.2", "host0"))


def test_calls_summed_from_the_timeline_equal_api_statistic(corpus, tmp_path):
    name = "cann-pt-level1-2rank"
    report = analyse(linked(corpus, name, tmp_path, "api_statistic.csv"), "--plugins", "cann-host")
    stored = analyse(corpus / name / "input", "--plugins", "cann-host")
    for vendor in vendor_rows(corpus, name, 0, "api_statistic.csv"):
        for source in report, stored:
            ours = source.one("api_calls", rank=0, level=vendor["Level"], name=vendor["API Name"])
            assert ours["count"] == int(vendor["Count"])
            assert ours["total_ns"] == pytest.approx(float(vendor["Time(us)"]) * 1000, abs=2)
    with gzip.open(next((corpus / name / "input").glob("rank0*/*/trace_view.json.gz"))) as file:
        copies = sum(event["name"] == "aten::copy_" for event in json.load(file))
    assert stored.one("framework_operators", rank=0, name="aten::copy_")["count"] == copies


def test_memory_is_the_sum_component_alone(corpus):
    name = "cann-pt-level1-2rank"
    vendor = [
        r for r in vendor_rows(corpus, name, 0, "memory_record.csv") if r["Component"] == "PTA+GE"
    ]
    query = "SELECT count(*) AS n, max(allocated_bytes) AS peak FROM memory_samples WHERE rank = 0"
    peak = max(float(row["Total Allocated(MB)"]) for row in vendor) * 2**20
    assert sql(corpus / name / "input", query) == [{"n": len(vendor), "peak": peak}]
    assert sql(corpus / "cann-db-level1-2rank" / "input", query)[0]["n"] == 495
    taken = sum(
        abs(float(row["Size(KB)"])) for row in vendor_rows(corpus, name, 0, "operator_memory.csv")
    )
    report = analyse(corpus / name / "input", "--plugins", "cann-memory")
    assert report.total("operator_memory", "total_bytes", rank=0) == taken * 1024


def test_pipe_use_is_the_ratio_weighted_by_duration(corpus):
    name = "cann-pt-level1-2rank"
    tasks = [r for r in vendor_rows(corpus, name, 0, "kernel_details.csv") if r["Type"] == "Conv2D"]
    busy = sum(float(row["Duration(us)"]) * float(row["aic_mac_ratio"]) for row in tasks)
    share = busy / sum(float(row["Duration(us)"]) for row in tasks)
    # The database is another run of the same job.
    for capture, tolerance in (name, 1e-9), ("cann-db-level1-2rank", 0.05):
        report = analyse(corpus / capture / "input", "--plugins", "cann-counters")
        ours = report.one("pipe_use", rank=0, type="Conv2D", pipe="matrix")
        assert ours["share"] == pytest.approx(share, abs=tolerance)
