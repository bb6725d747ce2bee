"""report.html: its data, and the page itself in a browser."""

import json
import shlex

import pytest
from support import sheets
from support.host import BUILD, Report, run
from support.page import Page, page_data
from synthetic.job import Job, write_job

SHEET = ("--plugin-path", BUILD / "tests" / "plugins", "--plugins", "sheet,breakdown")
JOB = Job(ranks=4, steps=6, layers=2, slow_rank=2, slowdown=0.2)
DOWN, RIGHT, ENTER = "\ue015", "\ue014", "\ue007"


@pytest.fixture
def page(browser):
    opened = Page(browser)
    yield opened
    opened.check_quiet()


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """The output folder of a synthetic job whose rank 2 is slow. Its input is beside it."""
    folder = tmp_path_factory.mktemp("job")
    write_job(folder / "input", JOB)
    run(folder / "input", "-o", folder / "out")
    return folder / "out"


def sheet_report(folder, ranks, status=0):
    """`ranks` holds each rank's lines: name, kind, start and duration in us, step."""
    for rank, lines in enumerate(ranks):
        sheets.capture(folder / "input" / str(rank), "".join(f"{line}\n" for line in lines))
    run(folder / "input", "-o", folder / "out", *SHEET, status=status)
    return folder / "out"


def numbered_operators(count):
    return [f"op{n},compute,{n * 1000},{n + 1},1" for n in range(count)]


def test_the_same_input_gives_the_same_page(job, tmp_path):
    run(job.parent / "input", "-o", tmp_path, "-j", "1", "--isolate")
    assert (tmp_path / "report.html").read_bytes() == (job / "report.html").read_bytes()


def test_the_timeline_puts_skewed_clocks_on_one_axis(job):
    # Every rank leaves the last collective at once, though their clocks are up to 3 ms apart.
    def end_of_communication(lane):
        slices = lane["slices"]
        last = max(n for n in range(0, len(slices), 3) if slices[n] != slices[n + 1]) // 3
        return lane["start"] + last * lane["width"]

    lanes = page_data(job)["timeline"]["lanes"]
    ends = [end_of_communication(lane) for lane in lanes]
    assert max(ends) - min(ends) <= 2 * lanes[0]["width"] < 300_000


def test_runs_far_apart_each_start_at_zero(tmp_path):
    out = sheet_report(tmp_path, [["a,compute,5,10,1"], ["a,compute,86400000000,10,1"]])
    timeline = page_data(out)["timeline"]
    assert timeline["runs"] == 2
    assert [(lane["start"], lane["end"]) for lane in timeline["lanes"]] == [(0, 10_000)] * 2


def test_warm_up_and_a_last_step_cut_short_are_not_in_the_mean(tmp_path):
    lines = [
        "a,compute,0,900,1",
        "a,compute,900,100,2",
        "a,compute,1000,100,3",
        "a,compute,1100,5,4",
    ]
    assert page_data(sheet_report(tmp_path, [lines]))["all"]["step"] == [100_000, 0, 0, 0]


def test_binned_steps_keep_their_extremes(tmp_path):
    lines = [f"a,compute,{100 * n},{90 if n == 777 else 10},{n}" for n in range(3000)]
    grid = page_data(sheet_report(tmp_path, [lines]))["divisions"]
    assert grid["bins"][155] == [775, 779]
    assert grid["lanes"][0]["most"][155] == 90_000
    assert grid["lanes"][0]["total_ns"][155] == (90_000 + 4 * 10_000) / 5


def test_the_verdict_leads(page, job):
    page.open(job)
    assert page.texts("main > section > h2") == [
        *("Verdict", "Ranks", "Steps", "Operators", "Timeline", "Memory", "Tables")
    ]
    assert page.texts(".finding .headline")[0].startswith("Rank 2 holds the job back")
    assert page.text(".top .badge") == "synthetic data"
    report = Report((job / "report.json").read_text())
    assert len(report.rows("findings", rule="exposed-communication")) > 1
    assert page.text(".finding .headline").count("Exposed communication takes") == 1


def test_a_step_divides_as_its_spans_do(page, tmp_path):
    lines = ["a,compute,0,50,1", "b,communication,40,40,1", "c,copy,95,5,1"]
    page.open(sheet_report(tmp_path, [lines]))
    assert page.texts("#verdict .listing strong") == ["50.0%", "30.0%", "5.0%", "15.0%"]
    assert page.texts("#rank, #ranks, #memory, #links, .top .badge") == []


def test_a_finding_links_to_its_evidence_and_back(page, job):
    page.open(job)
    page.click(".finding a", "Evidence: stragglers")
    assert page.settings().items() >= {"view": "tables", "table": "stragglers"}.items()
    assert page.column("rank")[0] == "2"
    page.browser.back()
    page.wait_until(lambda: page.text("#tables h3") == "operators")


def test_picking_a_rank_narrows_the_page_and_survives_a_reload(page, job):
    page.open(job)
    page.click("#rank option", "Rank 2 (straggler)")
    assert page.settings()["rank"] == "2"
    page.browser.refresh()
    assert set(page.column("rank")) == {"2"}
    assert page.texts(".tile strong")[0] == "Rank 2"


def test_the_heat_map_is_read_and_picked_by_keyboard(page, job):
    page.open(job, "view=ranks")
    page.find("#heat-map").send_keys(DOWN, DOWN, DOWN, RIGHT)
    where, _, excess = page.texts("#heat-map ~ .tip div")
    assert where == "rank 2 (straggler), step 2" and excess.startswith("+")
    page.find("#heat-map").send_keys(ENTER)
    assert page.settings()["rank"] == "2"
    assert page.script("return document.activeElement.id") == "heat-map"


def test_tables_are_sorted_searched_and_paged(page, tmp_path):
    page.open(sheet_report(tmp_path, [numbered_operators(60)]), "view=tables")
    assert page.column("total")[0] == "60.0 µs"
    page.click("#next-page")
    assert page.text("#row-status") == "26–50 of 60"
    assert page.column("name")[0] == "op34"
    page.click("#sort-name")
    assert page.column("name")[:11] == [f"op{n}" for n in range(11)]
    page.find("#search").send_keys("OP5")
    page.click("#sort-total_ns")
    page.click("#sort-total_ns")
    page.browser.refresh()
    assert page.column("name") == ["op5", *(f"op{n}" for n in range(50, 60))]


def test_the_timeline_zooms_by_button_key_and_drag(page, tmp_path):
    from selenium.webdriver import ActionChains

    def window():
        return tuple(int(page.settings().get(end, -1)) for end in ("from", "to"))

    page.open(sheet_report(tmp_path, [["a,compute,0,400,1", "b,copy,400,400,1"]]), "view=timeline")
    page.click("#zoom-in")
    page.wait_until(lambda: window() == (200_000, 600_000))
    chart = page.find("#timeline-chart")
    chart.send_keys("d")
    page.wait_until(lambda: window() == (320_000, 720_000))
    ActionChains(page.browser).drag_and_drop_by_offset(chart, 200, 0).perform()
    page.wait_until(lambda: 400_000 < window()[0] < window()[1] < 600_000)
    chart.send_keys(RIGHT)
    assert page.texts("#timeline .tip div")[1:] == ["Exposed copies: about 100%"]
    page.click("#show-all")
    page.wait_until(lambda: window() == (-1, -1))


def test_names_stay_text(page, tmp_path):
    names = ["</script><img src=x onerror=alert(1)>", "<!--<script>", "&amp; ${x} \\", "a\x1b[0m"]
    lines = [f"{name},compute,{10 * n},{9 - n},1" for n, name in enumerate(names)]
    page.open(sheet_report(tmp_path, [lines]), "search=<b>&table=<i>&sort=<u>&rank=x&from=9&to=1")
    shown = [*names[:3], "a\\u001b[0m"]
    assert page.texts("#operators .name") == shown
    assert page.texts("main :is(img, script, b, u)") == []
    page.open(tmp_path / "out")
    assert page.column("name") == shown


def test_a_cut_table_says_so_and_summaries_count_every_row(page, tmp_path):
    # `common` is last on each rank, and so is cut from the page, but it is first over all ranks.
    ranks = [
        [f"r{rank}-{n},compute,{20 * n},10,1" for n in range(16_000)] + ["common,compute,0,9,1"]
        for rank in range(2)
    ]
    out = sheet_report(tmp_path, ranks)
    page.open(out)
    assert page.texts("#operators .name")[0] == "common"
    page.open(out, "rank=1&search=common")
    assert page.text("#row-status") == "No matching rows"
    assert "of 32,002 rows" in page.text("#tables .notice")
    program, *arguments = shlex.split(page.text("#tables .notice code"))
    rows = json.loads(run(*arguments, "--format", "json", cwd=out).stdout)
    assert program == "msprof-host" and len(rows) == 16_001 and rows[-1]["name"] == "common"


def test_damage_is_announced(page, tmp_path):
    page.open(sheet_report(tmp_path, [["a,compute,0,5,1", "b,compute,x,y,1"]], status=3))
    assert "incomplete" in page.text("#verdict .notice")
    assert page.texts("#health .badge") == ["error"]
    assert "sheet.csv" in page.text("#health li")


def test_a_diff_leads_with_its_verdict(page, tmp_path):
    base = sheets.capture(tmp_path / "base", "a,compute,0,100,1\n")
    new = sheets.capture(tmp_path / "new", "a,compute,0,110,1\nb,compute,110,15,1\n")
    run("diff", base, new, "-o", tmp_path / "out", *SHEET)
    page.open(tmp_path / "out")
    assert page.text(".outcome") == "The new run is 25.0% slower"
    assert page.texts("#changes .name")[:2] == ["b", "a"]
    assert page.texts("#changes .badge")[0] == "added"


def test_the_page_fits_a_phone_in_either_theme(page, job):
    metrics = dict(width=375, height=700, deviceScaleFactor=2, mobile=False)
    page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    try:
        page.open(job, "theme=light")
        light = page.find("body").value_of_css_property("background-color")
        page.click("#theme")
        assert page.find("body").value_of_css_property("background-color") != light
        assert page.script("return document.documentElement.scrollWidth") <= 375
    finally:
        page.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
