"""The page of real captures has the sections that their files can fill, and no console error."""

import pytest
from support.host import run
from support.page import Page

SECTIONS = {
    "ascend-job3": {"Steps", "Operators", "Timeline", "Health"},
    "gpu-mindbnb": {"Operators", "Timeline"},
    "kineto-dlrm-8rank": {"Ranks", "Operators", "Timeline"},
    "cann-pt-level1-2rank": {"Ranks", "Operators", "Timeline", "Memory", "Links"},
    "cluster-pipeline-4rank": {"Ranks", "Steps", "Links"},
    "minddata-fixture": {"Input"},
}


@pytest.mark.parametrize("name", SECTIONS)
def test_sections(corpus, browser, tmp_path, name):
    run(corpus / name / "input", "-o", tmp_path)
    page = Page(browser)
    for fragment in ("", "capture=0"):
        page.open(tmp_path, fragment)
        assert SECTIONS[name] <= set(page.texts("h2"))
        assert not {"NaN", "undefined"} & set(page.find("main").text.split())
    page.check_quiet()
