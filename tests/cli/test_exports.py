"""--export csv and --export sqlite."""

import csv
import sqlite3
from contextlib import closing

import pytest
from support.host import Report, run
from support.scene import US, Scene
from synthetic.job import Job, write_job

FORMULAS = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\tx", '=HYPERLINK("a","b")']
ODD_NAMES = ['say "a", b', "a;b", "two\r\nlines", "算子", "x'); DROP TABLE kernels;--", "007"]


def export(folder, source, formats):
    run(source, "-o", folder / "out", "--export", formats)
    return Report((folder / "out/report.json").read_text())


def kernels_named(folder, names):
    """In the order of the table `kernels`."""
    scene = Scene()
    for number, name in enumerate(names):
        scene.kernel(100 * number, 100 * number + 90 - number, name=name)
    return scene.write(folder)


def read_csv(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.reader(file, strict=True))


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    answer = write_job(folder / "in", Job(ranks=2, steps=3, layers=2, slow_rank=1, slowdown=0.2))
    return folder / "out", export(folder, folder / "in", "csv,sqlite").document["tables"], answer


def test_each_table_is_a_csv_file_with_the_values_of_the_report(job):
    folder, tables, _ = job
    assert {path.stem for path in folder.glob("*.csv")} == tables.keys()
    for name, table in tables.items():
        header, *rows = read_csv(folder / f"{name}.csv")
        assert header == [column["name"] for column in table["columns"]]
        types = [dict(int=int, float=float, text=str)[c["type"]] for c in table["columns"]]
        values = [[to(cell) if cell else None for to, cell in zip(types, row)] for row in rows]
        assert values == table["rows"], name


def test_the_database_holds_the_report_and_the_spans(job):
    folder, tables, answer = job
    with closing(sqlite3.connect(folder / "report.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        for name, table in tables.items():
            assert list(map(list, database.execute(f'SELECT * FROM "{name}"'))) == table["rows"]
        by_rank = "SELECT sum(duration_ns) FROM spans WHERE kind = ? GROUP BY rank ORDER BY rank"
        for kind in "compute", "communication":
            assert [row[0] for row in database.execute(by_rank, [kind])] == answer[f"{kind}_ns"]


def test_csv_names_are_quoted_and_never_formulas(tmp_path):
    export(tmp_path, kernels_named(tmp_path, FORMULAS + ODD_NAMES), "csv")
    header, *rows = read_csv(tmp_path / "out/kernels.csv")
    names = [row[header.index("name")] for row in rows]
    assert names == ["'" + formula for formula in FORMULAS] + ODD_NAMES


def test_database_names_stay_as_they_are(tmp_path):
    names = FORMULAS + ODD_NAMES
    export(tmp_path, kernels_named(tmp_path, names), "sqlite")
    with closing(sqlite3.connect(tmp_path / "out/report.db")) as database:
        spans = database.execute("SELECT name, start_ns FROM spans ORDER BY start_ns").fetchall()
    assert spans == [(name, 100 * US * number) for number, name in enumerate(names)]


def test_exports_are_the_same_bytes_for_any_thread_count(tmp_path):
    scene = Scene()
    for number in range(5000):
        scene.kernel(10 * number, 10 * number + number % 7, name=f"kernel{number}")
    source = scene.write(tmp_path)
    for threads in "1", "3":
        run(source, "-o", tmp_path / threads, "--export", "csv,sqlite", "-j", threads)
    for name in "kernels.csv", "report.db":
        assert (tmp_path / "1" / name).read_bytes() == (tmp_path / "3" / name).read_bytes()
    assert len(read_csv(tmp_path / "3/kernels.csv")) == 5001
