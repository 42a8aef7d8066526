import shlex

import pytest
from playwright.sync_api import expect, sync_playwright

from dmiml.cli.evaluate import evaluate
from dmiml.report.bundle import report_files
from dmiml.report.page import evaluate_command
from tests.report.helpers import AWKWARD, made_up, program

METHODS = [*AWKWARD, "a/long/path/to/the/file/with/my_own_method.py:rank:a=10"]
RUN = made_up(AWKWARD[:6], METHODS, skipped=[(AWKWARD[1], METHODS[0])])


@pytest.fixture(scope="module")
def browser():
    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="module")
def content():
    return report_files(RUN, [RUN], ["subset_accuracy", "hamming_loss"])["index.html"]


@pytest.fixture
def visit(browser, tmp_path):
    """Open a page offline. It must raise no error and ask for no other file."""
    problems, file = [], tmp_path / "index.html"

    def visit(content, width=1280, **options):
        file.write_bytes(content)
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: problems.append(message.text))
        page.on("request", lambda r: r.url.startswith(("data:", file.as_uri())) or problems.append(r.url))
        page.goto(file.as_uri())
        return page

    yield visit
    assert problems == []


def test_names_stay_text_and_methods_can_be_hidden(visit, content):
    page = visit(content)
    assert page.locator("#legend label").all_text_contents() == [*METHODS, "all-features"]
    assert page.locator(".panel h3").all_text_contents() == RUN.datasets
    assert page.locator("#scores tbody th:visible").all_text_contents() == [*METHODS, "all-features"]
    assert page.locator("#statistics img:visible").evaluate("image => image.naturalWidth") > 0
    curves = page.locator('.panel [data-method="=SUM(A1)"]')
    expect(curves).to_have_count(5)
    page.get_by_label("=SUM(A1)", exact=True).uncheck()
    expect(curves).to_have_count(0)
    page.click("#hide-all")
    expect(page.locator(".panel [data-method]")).to_have_count(0)
    page.click("#show-all")
    expect(curves).to_have_count(5)


def test_hovering_shows_the_values_of_the_chosen_metric(visit, content):
    page = visit(content)
    page.select_option("#metric", "hamming_loss")
    expect(page.locator("#scores figcaption:visible")).to_contain_text("Hamming loss")
    chart = page.locator(".panel svg").first
    chart.scroll_into_view_if_needed()
    chart.hover(position={"x": chart.bounding_box()["width"] - 2, "y": 100})
    point = next(p for p in RUN.summary_points() if p[:3] == (RUN.datasets[0], "<b>", "hamming_loss"))
    expect(page.locator("#tip")).to_contain_text("10 features")
    expect(page.locator("#tip")).to_contain_text(f"<b>{point.mean:.4f} ({point.std:.4f})")


def test_a_phone_needs_no_sideways_scrolling_and_can_tap(visit, content):
    page = visit(content, width=360, has_touch=True)
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    page.locator(".panel svg").first.tap()
    expect(page.locator("#tip")).to_be_visible()
    box = page.locator("#tip").bounding_box()
    assert 0 <= box["x"] <= 360 - box["width"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_one_method_at_one_point_of_one_repeat(visit):
    run = made_up(["x", "y"], ["a"], n_features="auto:1", repeats=1, skipped=[("y", "a")])
    page = visit(report_files(run, [run], ["coverage"])["index.html"])
    expect(page.locator('.panel [data-method="a"]')).to_have_count(1)
    expect(page.locator(".panel").last).to_contain_text("n/a")
    expect(page.locator("#statistics")).to_contain_text("nothing to compare")


def test_the_command_shown_gives_the_same_settings():
    run = made_up(AWKWARD, METHODS, n_features="5,10", seed=7, summary=5)
    run.settings.update(labels=["tag_*", "a b"], keep_identifiers=True, header_row=0)
    words = shlex.split(evaluate_command(run).replace("\\\n", ""))
    parsed = evaluate.make_context("evaluate", words[2:]).params
    assert {name: str(list(v) if isinstance(v := parsed[name], tuple) else v) for name in run.settings} == {
        name: str(value) for name, value in run.settings.items()
    }
