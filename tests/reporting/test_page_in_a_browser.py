"""report.html in headless Chromium."""

import json
import os
import shutil

import pytest

from scg.pipeline.report import report

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser():
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if not os.environ.get("SCG_TEST_ALL"):
        pytest.importorskip("playwright")
        if found is None:
            pytest.skip("chromium is not on PATH")
    assert found, "SCG_TEST_ALL is set, and chromium is not on PATH"
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found)


@pytest.fixture
def visit(browser):
    """Open a report. Afterwards it must have asked for nothing else, and logged no error."""
    seen, pages = [], []

    def open_page(folder, **settings):
        page, address = (
            browser.new_page(offline=True, **settings),
            (folder / "report.html").as_uri(),
        )
        page.on("request", lambda request: request.url == address or seen.append(request.url))
        page.on("pageerror", lambda error: seen.append(str(error)))
        page.on("console", lambda message: seen.append(message.text))
        page.goto(address)
        pages.append(page)
        return page

    open_page.seen = seen
    yield open_page
    for page in pages:
        page.close()
    assert seen == []


def tasks(page):
    return page.locator("#rows .task").all_text_contents()


def test_search_filter_and_order(visit, reported, hostile):
    page = visit(reported)
    assert len(tasks(page)) == 5
    page.fill("#search", "RETURN 3")
    assert tasks(page) == ["add/2"]
    page.fill("#search", "(no such .* text")
    assert (tasks(page), page.inner_text("#count")) == ([], "0 of 5 match.")
    page.fill("#search", "")
    page.select_option("#order", "-1")
    assert tasks(page)[:2] == ["add/2", "add/1"]
    for kept in ("answeredWrong", "fuzzed"):
        page.select_option("#filter", kept)
        assert tasks(page) == ["add/2"]
    page.select_option("#filter", "noted")
    assert f"broken {hostile}" in tasks(page)


def test_a_row_opens_on_its_code_score_and_counterexample(visit, reported):
    page = visit(reported)
    row = page.locator("#rows details", has_text="add/2")
    row.locator("summary").press("Enter")
    assert row.locator("pre").last.inner_text() == "def f(n): return 3"
    assert "Score: 6" in row.inner_text()
    call, expected, got = row.locator(".case dd").all_inner_texts()
    assert (int(call[2:-1]) + 2, got) == (int(expected), "3")
    row.locator("summary").click()
    assert not row.locator("pre").last.is_visible()


def test_markup_stays_text(visit, reported, hostile):
    page = visit(reported)
    for summary in page.locator("summary").all():
        summary.click()
    row = page.locator("#rows details").first
    for part in (".task", "pre", ".case"):
        assert all(hostile in text for text in row.locator(part).all_inner_texts() or [""])
    assert hostile in page.inner_text(".list")
    assert "<b>p.jsonl" in page.inner_text(".about")
    assert (page.locator("img").count(), page.evaluate("window.ran")) == (0, None)


def test_the_policy_would_stop_markup_that_got_through(visit, reported):
    page = visit(reported)
    blocked = page.evaluate(
        """() => new Promise((done) => {
            const stopped = new Set();
            document.addEventListener("securitypolicyviolation", (event) => {
                if (stopped.add(event.effectiveDirective).size === 2) done([...stopped].sort());
            });
            setTimeout(done, 20000);
            document.body.innerHTML = "<img src=report.csv onerror=window.ran=1>";
        })"""
    )
    assert (blocked, page.evaluate("window.ran")) == (["img-src", "script-src-attr"], None)
    visit.seen.clear()


def test_dark_light_and_narrow(visit, reported, stored):
    folder, shades = stored("experiment-format-1"), set()
    report(folder)
    for scheme, path in (("dark", reported), ("light", folder)):
        page = visit(path, color_scheme=scheme, viewport={"width": 340, "height": 700})
        page.locator("#rows summary").first.click()
        assert page.evaluate("document.documentElement.scrollWidth") == 340
        style = "(({color, backgroundColor}) => [color, backgroundColor])"
        ink, paper = page.evaluate(f"{style}(getComputedStyle(document.body))")
        shades.add((scheme, int(ink[4:].split(",")[0]) > 200 > int(paper[4:].split(",")[0])))
    assert shades == {("dark", True), ("light", False)}


def test_ten_thousand_problems_are_shown_a_few_at_a_time(visit, tmp_path):
    summary = {"problems": 10_000, "samples": 10_000, "statuses": {"pass": 10_000}}
    (tmp_path / "summary.json").write_text(json.dumps(summary | {"pass_at_k": {"1": 1.0}}))
    rows = ({"task_id": f"task/{i}", "sample": 0, "status": "pass"} for i in range(10_000))
    (tmp_path / "results.jsonl").write_text("\n".join(map(json.dumps, rows)))
    report(tmp_path)
    page = visit(tmp_path)
    assert len(tasks(page)) == 50
    page.click("#more")
    assert tasks(page)[-1] == "task/99"
    page.fill("#search", "task/9999")
    assert (tasks(page), page.is_visible("#more")) == (["task/9999"], False)
