"""query."""

import json

import pytest
from support.host import run, sql
from support.scene import US, Scene
from synthetic.minddata import write_pipeline

# With their durations in µs, in the order of the table `kernels`.
KERNELS = {"Gemm<1, 2>": 100, "gemm_small": 20, "Äpfel": 20, "100%": 9, "it's": 9, "=1+1": 3}
NAMES = list(KERNELS)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    scene = Scene()
    for number, (name, duration) in enumerate(KERNELS.items()):
        scene.kernel(200 * number, 200 * number + duration, name=name)
    return scene.write(tmp_path_factory.mktemp("input"))


@pytest.fixture(scope="module")
def report(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("output")
    run(source, "-o", folder)
    return folder


def query(*args):
    return json.loads(run("query", *args, "--format", "json").stdout)


@pytest.mark.parametrize(
    "args, rows",
    [
        ([], [0, 1, 2, 3, 4, 5]),
        (["--where", "name=it's,100%,GEMM_SMALL"], [3, 4]),
        (["--where", "name=Gemm<1, 2>"], [0]),
        (["--where", r"name=Gemm<1\, 2>,=1+1"], [0, 5]),
        (["--where", "name!=it's,100%"], [0, 1, 2, 5]),
        (["--where", "name~GEMM,äPF"], [0, 1, 2]),
        (["--where", "name~%"], [3]),
        (["--where", "name~_"], [1]),
        (["--where", "name=x' OR '1'='1"], []),
        (["--where", "name="], []),
        (["--where", "name~"], []),
        (["--where", "name!="], [0, 1, 2, 3, 4, 5]),
        (["--where", "total_ns>9000"], [0, 1, 2]),
        (["--where", "total_ns<2e4", "--where", "total_ns>=9000"], [3, 4]),
        (["--where", "total_ns=3000,100000"], [0, 5]),
        (["--where", "core!=cpu", "--where", "core=null", "--limit", 1], [0]),
        (["--sort", "total_ns"], [0, 1, 2, 3, 4, 5]),
        (["--sort", "total_ns:asc"], [5, 3, 4, 1, 2, 0]),
        (["--sort", "name:asc"], [3, 5, 0, 1, 4, 2]),
        (["--sort", "total_ns:asc", "--sort", "name"], [5, 4, 3, 2, 1, 0]),
        (["--sort", "total_ns:asc", "--limit", 2, "--offset", 1], [3, 4]),
        (["--offset", 4], [4, 5]),
        (["--limit", 0], []),
    ],
)
def test_filters_sorting_and_paging(report, args, rows):
    assert [row["name"] for row in query(report, "kernels", *args)] == [NAMES[n] for n in rows]


@pytest.mark.parametrize(
    "args, message",
    [
        (["kernel"], "did you mean 'kernels'? Known: captures"),
        (["kernels", "--where", "nmae=a"], "did you mean 'name'? Known: capture, rank, name"),
        (["kernels", "--sort", "total"], "did you mean 'total_ns'"),
        (["kernels", "--sort", "name:up"], "COLUMN:asc"),
        (["kernels", "--where", "name like a"], "expected COLUMN"),
        (["kernels", "--where", "count~1"], "holds numbers"),
        (["kernels", "--where", "count>many"], "holds numbers"),
        (["spans"], "query the raw input"),
        (["--sql", "SELECT * FROM spans"], "query the raw input"),
        (["--sql", 'SELECT "nmae" FROM kernels'], "did you mean 'name'"),
        (["--sql", "SELEKT 1"], "syntax error"),
        (["--sql", "SELECT 1; SELECT 2"], "exactly one"),
        (["--sql", "DELETE FROM kernels"], "only read"),
        ([], "give a TABLE"),
    ],
)
def test_mistakes_are_explained(report, args, message):
    done = run("query", report, *args, status=2)
    assert message in done.stderr and done.stdout == ""


@pytest.mark.parametrize("statement", ["ATTACH '{}' AS other", "VACUUM INTO '{}'"])
def test_a_query_writes_no_file(report, tmp_path, statement):
    run("query", report, "--sql", statement.format(tmp_path / "made.db"), status=2)
    assert list(tmp_path.iterdir()) == []


def test_a_folder_a_report_and_raw_input_give_one_answer(source, report):
    first, *others = (query(path, "kernels") for path in (source, report, report / "report.json"))
    assert others == [first, first] and len(first) == len(KERNELS)


def test_sql_on_raw_input_joins_spans_with_other_tables(source):
    text = "SELECT backend, sum(duration_ns) AS ns FROM spans JOIN captures USING (capture)"
    assert sql(source, text) == [{"backend": "gpu", "ns": sum(KERNELS.values()) * US}]


@pytest.mark.parametrize(
    "text, value",
    [
        ("SELECT count(*) FROM kernels", 6),
        ("SELECT count(*) FROM (SELECT DISTINCT * FROM kernels)", 6),
        ("SELECT count(*) FROM kernels JOIN operators USING (NAME)", 6),
        ("SELECT count(*) FROM counters a NATURAL JOIN counters b WHERE a.rowid = 1", 1),
        ('SELECT max(k."total_ns") FROM kernels k', 100 * US),
    ],
)
def test_sql_sees_every_column_however_it_is_named(report, text, value):
    assert [list(row.values()) for row in sql(report, text)] == [[value]]


def test_formats(report):
    text = "SELECT name, -count AS n, core, 0.5 AS half FROM kernels WHERE total_ns IN (1e5, 3000)"

    def printed(kind):
        return run("query", report, "--sql", text, "--format", kind).stdout.splitlines()

    assert printed("csv") == ["name,n,core,half", '"Gemm<1, 2>",-1,,0.5', '"\'=1+1",-1,,0.5']
    assert printed("table") == [
        "name         n  core  half",
        "Gemm<1, 2>  -1     -   0.5",
        "=1+1        -1     -   0.5",
    ]


def test_unknown_sorts_lowest(tmp_path):
    stages = [("Sink", None), ("Batch", [8, 8]), ("Map", [2, 2]), ("Source", [15, 15])]
    write_pipeline(tmp_path, stages)
    for key, order in [("share", [3, 1, 2, 0]), ("parent:asc", [0, 1, 2, 3])]:
        assert [row["stage"] for row in query(tmp_path, "input_stages", "--sort", key)] == order
