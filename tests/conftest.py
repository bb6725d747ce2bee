import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def corpus():
    """The folder of real captures, each with input/ and expected/. It is read in place."""
    folder = Path(os.environ.get("MSPROF_CORPUS", ROOT.parent / "shared" / "corpus"))
    if not folder.is_dir():
        message = "no corpus of real captures; set MSPROF_CORPUS to its folder"
        if os.environ.get("MSPROF_REQUIRE_CORPUS"):
            pytest.fail(message)
        pytest.skip(message)
    return folder


@pytest.fixture
def sheet(tmp_path):
    """Arguments that enable only the test reader of sheet.csv."""
    from support.sheets import install

    return ["--plugin-path", install(tmp_path / "plugins", "sheet"), "--plugins", "sheet"]


@pytest.fixture(scope="session")
def browser():
    """Headless Chromium."""
    from support.page import start_browser

    started = start_browser()
    yield started
    started.quit()
