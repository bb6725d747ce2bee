"""Opens report.html in headless Chromium, as a reader would: from a file, with no server."""

import json
import os
import re
import shutil
from urllib.parse import parse_qsl, urlsplit

import pytest

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --window-size=1366,900"
).split()


def start_browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    try:
        from selenium import webdriver
        from selenium.webdriver.chrome.service import Service
    except ImportError:
        webdriver = None
    if not (chromium and driver and webdriver):
        stop = pytest.fail if os.environ.get("MSPROF_REQUIRE_BROWSER") else pytest.skip
        stop("browser tests need the packages chromium, chromium-driver and python3-selenium")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    return webdriver.Chrome(service=Service(driver), options=options)


def page_data(folder):
    """The JSON inside the page."""
    text = (folder / "report.html").read_text()
    return json.loads(re.search('id="data">(.*?)</script>', text)[1])


class Page:
    def __init__(self, browser):
        self.browser = browser
        self.opened = {"about:blank", "data:,"}

    def open(self, folder, fragment=""):
        address = (folder / "report.html").as_uri()
        self.opened.add(address)
        self.browser.get("about:blank")
        self.browser.get(f"{address}#{fragment}")

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def click(self, selector, text=None):
        """Scrolls first, or the top bar could lie over the target."""
        found = self.browser.find_elements("css selector", selector)
        target = next(one for one in found if text in (None, one.text))
        self.script("arguments[0].scrollIntoView({block: 'nearest'})", target)
        target.click()

    def script(self, text, *args):
        return self.browser.execute_script(text, *args)

    def texts(self, selector):
        return self.script(
            "return [...document.querySelectorAll(arguments[0])].map(one => one.textContent)",
            selector,
        )

    def text(self, selector):
        return " ".join(self.texts(selector))

    def column(self, heading):
        """Of the table that is being browsed."""
        return self.texts(f"#rows td:nth-child({self.texts('#rows th').index(heading) + 1})")

    def settings(self):
        return dict(parse_qsl(urlsplit(self.browser.current_url).fragment))

    def wait_until(self, condition):
        from selenium.webdriver.support.wait import WebDriverWait

        return WebDriverWait(self.browser, 60, 0.05).until(lambda _: condition())

    def check_quiet(self):
        """Nothing was written to the console, and nothing but the page was asked for."""
        self.browser.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")
        console = self.browser.get_log("browser")
        events = [json.loads(e["message"])["message"] for e in self.browser.get_log("performance")]
        requests = {
            event["params"]["request"]["url"]
            for event in events
            if event["method"] == "Network.requestWillBeSent"
            and event["params"]["documentURL"].startswith("file:")
        }
        assert console == []
        assert requests and requests <= self.opened
