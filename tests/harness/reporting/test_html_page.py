import json
import os
import select
import shutil
import subprocess

import pytest

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--remote-debugging-pipe",
]


class Browser:
    """Chromium, driven over the DevTools protocol on its descriptors 3 and 4."""

    def __init__(self, program, profile):
        flags = [*FLAGS, f"--user-data-dir={profile}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1 </dev/null', "sh", program, *flags]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.unread, self.events, self.session = b"", [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], 120)[0], "Chromium does not answer"
            data = self.process.stdout.read(1 << 20)
            assert data, "Chromium has gone"
            self.unread += data
        message, _, self.unread = self.unread.partition(b"\0")
        return json.loads(message)

    def call(self, method, **params):
        self.process.stdin.write(
            json.dumps({"id": 1, "method": method, "params": params, **self.session}).encode()
        )
        self.process.stdin.write(b"\0")
        while "id" not in (message := self.receive()):
            self.events.append(message)
        return message["result"]

    def seen(self, *methods):
        return [event["params"] for event in self.events if event["method"] in methods]

    def open(self, path):
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.events.append(self.receive())

    def value(self, expression):
        options = {"awaitPromise": True, "returnByValue": True, "userGesture": True}
        answer = self.call("Runtime.evaluate", expression=expression, **options)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def of(self, selector, rest):
        """Waits for the element, then evaluates `element.REST`."""
        return self.value(f"""(async () => {{
            for (let n = 0; n < 1000 && !document.querySelector({selector!r}); n++)
                await new Promise(done => setTimeout(done, 20));
            return document.querySelector({selector!r}).{rest};
        }})()""")

    def count(self, selector):
        return self.value(f"document.querySelectorAll({selector!r}).length")

    def enter(self, selector, text):
        self.of(selector, f"value = {text!r}")
        self.of(selector, "dispatchEvent(new Event('input'))")
        return self.of("#count", "textContent")

    def close(self):
        # Chromium shuts down when its pipe closes.
        self.process.communicate(timeout=60)


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        pytest.skip("needs Chromium on PATH")
    browser = Browser(program, tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def page(chromium, cli, tmp_path):
    def open_report(*arguments):
        cli("report", *arguments, "--html", tmp_path / "report.html")
        chromium.open(tmp_path / "report.html")
        return chromium

    yield open_report
    assert not chromium.seen("Runtime.exceptionThrown", "Log.entryAdded")
    assert len(chromium.seen("Network.requestWillBeSent")) == 1


def night(make, regressed):
    cases = []
    for n in range(1200):
        config = {"input": [1, 2, n % 5], "mode": ("max", "avg")[n % 2], "pad": [n % 3]}
        broken = regressed and n % 2 and n % 3
        cases.append(
            make.failure(n, config=config) if broken else make.timed(n, 0.01 + n / 100, config=config)
        )
    return make.file(make.whole(cases, cell="a", extra={"matrix": {"cells": ["a", "b"]}}))


def test_a_night_with_a_regression(make, page):
    browser = page(night(make, True), "--baseline", night(make, False))
    assert browser.of("h2", "textContent") == "Newly failing (400)"
    assert browser.of(".section strong", "textContent") == (
        "Wrong results: 400 failed: backward, dx wrong, fill ties, mode avg, pad above 0"
    )
    assert browser.of("#matrix .amber", "innerText") == "b\nnever ran"
    last_row_of_map = "getContext('2d').getImageData(0, 2, 4, 1).data.filter((_, n) => n % 4 == 3).join()"
    assert browser.of(".section .pictures > figure canvas", last_row_of_map) == "0,0,0,255"
    assert browser.of("#rates .axis", "textContent") == "modeavg400 of 600, 67%max0 of 600, 0%"
    assert (browser.count("#cases .case"), browser.count("#timing canvas")) == (20, 3)

    assert browser.enter("#search", "AVG pad=0") == "200 of 1200 cases"
    assert browser.enter("#search", "is wrong") == "400 of 1200 cases"
    assert browser.enter("#search", "no such thing") == "0 of 1200 cases"
    assert browser.enter("#search", f"{1199:012x}") == "1 of 1200 cases"
    browser.of("#cases .case", "click()")
    assert browser.of(".details .command:last-child code", "textContent") == make.case(1199).repro
    browser.of(".details .command:last-child button", "click()")
    assert browser.value("getSelection().toString()").strip() == make.case(1199).repro

    browser.of("[data-group]", "click()")
    assert browser.of("#count", "textContent") == "400 of 1200 cases"
    browser.of("#next", "click()")
    assert browser.of("#page", "textContent") == "page 2 of 20"
    browser.of("#clear", "click()")
    assert browser.enter("#status", "passed") == "800 of 1200 cases"
    browser.of(".rate", "click()")
    assert browser.of("#count", "textContent") == "200 of 1200 cases"
    browser.of("#timing canvas", "click()")
    assert "median" in browser.of(".details pre", "textContent")


def test_users_text_stays_text(make, page):
    known = make.case(1, "xfailed", known={"reason": make.HOSTILE, "link": "javascript:alert(1)"})
    names = dict.fromkeys(
        ("cell", "dataset", "impl", "device", "started"), '">' + make.HOSTILE + "<!--<script>"
    )
    browser = page(make.file(make.whole([make.hostile(), known], versions={'"><img>': "1"}, **names)))
    browser.of(".tile", "click()")
    assert browser.of("#count", "textContent") == "2 of 2 cases"
    browser.of("#cases .case", "click()")
    for selector in (".details pre", ".section pre", "#cases .case", ".tile"):
        assert "<img src=x onerror=alert(1)> ]]> &amp; [bold]" in browser.of(selector, "textContent")
    assert "\\x1b[2J\\x00" in browser.of(".details pre", "textContent")
    assert browser.count("img, a:not(nav a)") == 0


def test_a_report_with_no_cases(make, page):
    browser = page(make.file())
    assert browser.of("h1", "textContent").startswith("INCOMPLETE")
    assert browser.of("#count", "textContent") == "0 of 0 cases"
