"""Choosing plugins and their options, by flag and per cluster."""

import gzip
import json

import pytest
from support import sheets
from support.host import analyse, run

CONFIGURATION = {
    "plugin_path": ["plugins"],
    "plugins": ["sheet", "breakdown"],
    "options": {"sheet": {"size": 4, "label": "default"}},
    "clusters": {
        "npu-a": {"disable": ["break*"], "options": {"sheet": {"label": "甲", "ratio": 0.25}}},
        "gpu-b": {"plugins": ["sheet", "idle"]},
    },
}


@pytest.fixture
def configured(tmp_path):
    sheets.install(tmp_path / "plugins", "sheet")
    (tmp_path / "site.json").write_text(json.dumps(CONFIGURATION, indent=1))
    return [sheets.capture(tmp_path / "in"), "--config", tmp_path / "site.json"]


def ran(report):
    return {row["plugin"] for row in report["plugin_runs"]}


def options(report):
    return {row["key"]: row["value"] for row in report["run_info"]}


def test_a_cluster_overrides_the_defaults_and_flags_override_both(configured):
    assert ran(analyse(*configured)) == {"sheet", "breakdown"}
    cluster = analyse(*configured, "--cluster", "npu-a")
    assert ran(cluster) == {"sheet"}
    assert options(cluster) == {"size": "4", "label": "甲", "ratio": "0.25"}
    flags = ["--cluster", "npu-a", "--plugins", "sheet,breakdown", "--set", "sheet.label=a=b,c"]
    report = analyse(*configured, *flags)
    assert ran(report) == {"sheet", "breakdown"} and options(report)["label"] == "a=b,c"


@pytest.mark.parametrize(
    "env, expected",
    [
        ({"MSPROF_CLUSTER": "gpu-b", "SLURM_CLUSTER_NAME": "npu-a"}, {"sheet", "idle"}),
        ({"SLURM_CLUSTER_NAME": "npu-a"}, {"sheet"}),
        ({"SLURM_CLUSTER_NAME": "elsewhere"}, {"sheet", "breakdown"}),
    ],
)
def test_the_cluster_comes_from_the_environment(configured, env, expected):
    assert ran(analyse(*configured, env=env)) == expected


@pytest.mark.parametrize(
    "args, message",
    [
        (["--plugins", "shet"], "did you mean 'sheet'"),
        (["--disable", "breakdwn"], "did you mean 'breakdown'"),
        (["--cluster", "npu-b"], "did you mean"),
        (["--set", "shet.size=1"], "did you mean 'sheet'"),
        (["--set", "sheet.sise=1"], "did you mean 'size'"),
        (["--set", "sheet.size=1.5"], "type int"),
        (["--set", "sheet.ratio=nan"], "type float"),
        (["--set", "sheet.throws=maybe"], "type bool"),
        (["--set", "size"], "PLUGIN.OPTION=VALUE"),
        (["--plugin-path", "no-such-folder"], "not a folder"),
        (["--ranks", "3-1"], "--ranks"),
        (["--export", "csv"], "-o"),
        (["-j", "0"], "--jobs"),
        (["--isolate", "--in-process"], "excludes"),
    ],
)
def test_a_mistake_is_named(configured, args, message):
    done = run(*configured, *args, status=2)
    assert message in done.stderr and done.stdout == ""


@pytest.mark.parametrize(
    "text, message",
    [
        ('{"plugin": []}', "did you mean 'plugins'"),
        ('{"clusters": {"a": {"disabled": []}}}', "did you mean 'disable'"),
        ('{"plugins": "sheet"}', "array of strings"),
        ('{"options": {"sheet": {"size": [1]}}}', "option's value"),
        ('{\n"plugins": [\n}', "line 3"),
        ("[]", "object"),
        ("", "not JSON"),
        ("[" * 100_000, "not JSON"),
        (" " * 2_000_000, "limit"),
        ("\n/", "line 2"),
    ],
    ids=range(10),
)
def test_a_bad_configuration_is_explained(configured, text, message):
    configured[2].write_text(text)
    assert message in run(*configured, status=2).stderr


def test_a_configuration_as_windows_or_gzip_saves_it(configured):
    expected = analyse(*configured).text
    saved = b"\xef\xbb\xbf" + configured[2].read_bytes().replace(b"\n", b"\r\n")
    for data in saved, gzip.compress(saved):
        configured[2].write_bytes(data)
        assert analyse(*configured).text == expected


def test_of_two_plugins_with_one_name_the_earlier_on_the_path_wins(configured, tmp_path):
    for folder in "flag", "variable":
        sheets.install(tmp_path / folder, "sheet")
    env = {"MSPROF_PLUGIN_PATH": f":{tmp_path}/variable:"}
    for flags, winner in ([], "variable"), (["--plugin-path", tmp_path / "flag"], "flag"):
        listed = run("plugins", "list", *configured[1:], *flags, env=env).stdout
        assert f"{tmp_path}/plugins/sheet.so is shadowed by {tmp_path}/{winner}/sheet.so" in listed


def test_nothing_is_loaded_from_the_current_or_the_input_folder(tmp_path):
    sheets.install(sheets.capture(tmp_path), "sheet")
    done = run(".", cwd=tmp_path, env={"MSPROF_PLUGIN_PATH": ":"}, status=2)
    assert "nothing recognised" in done.stderr and "kernel_details" in done.stderr


def test_info_shows_tables_and_options(configured):
    shown = run("plugins", "info", "sheet", *configured[1:]).stdout
    for text in "sheet.csv", "remark:float", "size=4 (default 3)", "throw from a parallel step":
        assert text in shown
    assert (
        "did you mean 'sheet'" in run("plugins", "info", "shee", *configured[1:], status=2).stderr
    )


def test_help_has_examples():
    assert "msprof-host query" in run("--help").stdout
    assert "--where" in run("query", "--help").stdout
    assert run("--version").stdout.startswith("msprof-host ")
    assert "--help" in run(status=2).stderr
