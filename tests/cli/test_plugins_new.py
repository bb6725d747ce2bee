"""`plugins new`, and the examples that it copies. test_packaging builds them out of tree."""

import csv
from collections import Counter
from decimal import Decimal

import pytest
from support.host import BUILD, ROOT, analyse, run

EXAMPLES = ROOT / "examples"


@pytest.mark.parametrize("name", ["cpp-reader", "c-reader"])
def test_reader_gets_operators_and_analyses_from_spans_alone(name):
    sample = EXAMPLES / name / "sample"
    report = analyse(sample, "--plugin-path", BUILD / "examples")
    totals = Counter()
    with (sample / f"rank1.{name}.log").open() as log:
        for task in csv.DictReader(log):
            totals[task["task"]] += int(Decimal(task["length_us"]) * 1000)
    assert {row["name"]: row["total_ns"] for row in report.rows("operators", rank=1)} == totals
    breakdown = report.one("breakdown", rank=1, step=None)
    assert breakdown["communication_ns"] == totals["gradients"]
    assert breakdown["exposed_copy_ns"] == totals["load_batch"]


def test_cpp_reader_is_short():
    assert len((EXAMPLES / "cpp-reader" / "reader.cpp").read_text().splitlines()) < 60


@pytest.mark.parametrize("language", ["cpp", "c"])
def test_project_is_the_example_under_the_new_name(language, tmp_path):
    done = run("plugins", "new", "acme", "--lang", language, cwd=tmp_path)
    assert "meson setup acme/build acme" in done.stdout
    example = EXAMPLES / f"{language}-reader"
    for path in filter(lambda path: path.is_file(), example.rglob("*")):
        copy = tmp_path / "acme" / str(path.relative_to(example)).replace(example.name, "acme")
        assert example.name not in copy.read_text()
        if path.name != "meson.build":
            assert copy.read_text() == path.read_text().replace(example.name, "acme")


@pytest.mark.parametrize(
    "name",
    ["", "a/b", "../up", ".hidden", "a.b", "a b", "it's", "9lives", "é", "x" * 65]
    + ["test", "meson-x", "kineto"],
)
def test_odd_or_taken_name_is_refused(name, tmp_path):
    (tmp_path / "here").mkdir()
    run("plugins", "new", name, cwd=tmp_path / "here", status=2)
    assert list(tmp_path.rglob("*")) == [tmp_path / "here"]


def test_existing_folder_file_or_link_is_left_alone(tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "file").write_text("mine")
    (tmp_path / "link").symlink_to("nowhere")
    for name in ["folder", "file", "link"]:
        assert "exists already" in run("plugins", "new", name, cwd=tmp_path, status=2).stderr
    assert len(list(tmp_path.rglob("*"))) == 3 and (tmp_path / "file").read_text() == "mine"
