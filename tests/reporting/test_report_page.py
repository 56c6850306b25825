"""The HTML page, in headless Chromium."""

import os
import shutil
from dataclasses import replace

import pytest
from sample_reports import DOUBLED, audit, awkward, family, report, step, wrong
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

from verifiedml.reporting import ClaimResult

CHROMIUM, DRIVER = shutil.which("chromium"), shutil.which("chromedriver")
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
pytestmark = pytest.mark.skipif(not (CHROMIUM and DRIVER), reason="needs chromium and chromedriver")

STEPS = (
    step(1, latex=r"x = \frac{a}{b}"),
    step(2, "tested", latex=r"\frac{a}{b} \leq " + "+".join("abcdefghijklmnopqrstuvwxyz")),
    step(3, "refuted", witness={r"\alpha": "1/3", "A": [[1, 2], [3, 4]]}, message="it is false"),
    step(4, "refuted", expect_refuted=True),
    step(5, "unsupported", skipped=True, latex=r"\mine", statement=r"\mine = 1"),
)
CLAIMS = report(
    ClaimResult(id="mcboost/distance-bound", verdict="tested", instances=9, worst_ratio=0.01),
    ClaimResult(id="teaching/proposition-5", verdict="tested", instances=9, worst_ratio=0.9),
    ClaimResult(id="teaching/exact-svm", verdict="tested", steps=STEPS),
    ClaimResult(id="mine", verdict="refuted", witness={"X": [[0.1234567890123] * 40] * 40}),
)
SOLVERS = report(*audit().results, family("easy", solver="g"), wrong("f3", solver="g"))
every_kind = pytest.mark.parametrize(
    "run", [CLAIMS, SOLVERS, report(*STEPS), awkward()], ids=["claims", "audit", "steps", "awkward"]
)


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in FLAGS.split() + ["--no-sandbox"] * is_root:
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(DRIVER)) as driver:
        yield driver


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report, unfolded. Returns a function that maps an expression in `e` over a query."""

    def each(selector, expression="e.innerText"):
        script = f"return [...document.querySelectorAll(arguments[0])].map(e => {expression})"
        return browser.execute_script(script, selector)

    def open_page(run, *, width=1200, scheme="light", unfold=True):
        run.write(tmp_path / "r.html")
        screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        address = (tmp_path / "r.html").as_uri()
        browser.get(address)
        # The driver can return while a long page is still being parsed.
        is_loaded = "return document.readyState == 'complete' && location.href == arguments[0]"
        WebDriverWait(browser, 120, 0.02).until(
            lambda _: browser.execute_script(is_loaded, address)
        )
        if unfold:
            each("details", "e.open = true")
        return each

    return open_page


@every_kind
def test_a_page_stands_alone_and_fits_a_phone(show, browser, run):
    each = show(run, width=360)
    assert browser.get_log("browser") == []  # the page's policy logs whatever it blocks
    assert each("script, [src], [href]:not([href^='#'], [href^='data:'])") == []
    assert all(each("a", "!!document.querySelector(e.hash)"))
    assert each("html", "e.scrollWidth - e.clientWidth") == [0]


def test_text_stays_text(show):
    each = show(awkward())
    assert each("#x, #y") == []
    for place in (".notes", ".message", ".witness", ".command", ".statement", ".about", "h2"):
        assert any("<b id=x>*a*</b>[l](u)|&amp;]]>{{7*7}}\\x1b" in text for text in each(place))


def test_failures_come_first(show):
    each = show(CLAIMS)
    assert each(".title .badge", "e.textContent") == ["✗Failed"]
    assert each("h2")[0] == "Failures"
    assert each("#failures h3") == ["teaching/exact-svm", "a.tex:3", "mine"]
    assert "part of 40 × 40" in each("#failures .witness")[-1]


@pytest.mark.parametrize(
    ("run", "words"),
    [
        (report(family("a")), "Passed"),
        (report(family("a"), complete=False), "INCOMPLETE"),
        (report(family("a", "refused")), "Nothing passed"),
        (report(), "Nothing passed"),
    ],
)
def test_the_heading_is_green_only_if_the_report_is_ok(show, run, words):
    each = show(run)
    assert words in each("header")[0]
    assert bool(each(".title .good")) == run.ok


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_each_verdict_has_its_colour_sign_and_word(show, scheme):
    each = show(report(*STEPS), scheme=scheme)
    for trait in ("getComputedStyle(e).color", "e.firstChild.textContent", "e.lastChild.data"):
        assert len(set(each(".step .badge", trait))) == len(STEPS)
    red = each("body", r"+getComputedStyle(e).backgroundColor.match(/\d+/)[0]")[0]
    assert (red < 128) == (scheme == "dark")


def test_steps_are_typeset(show):
    each = show(report(*STEPS))
    (above, below) = each(".step mfrac > *", "e.getBoundingClientRect().toJSON()")
    assert above["bottom"] <= below["top"]
    formulas = each(".step .formula", "e.textContent")
    assert (formulas[1][:2], formulas[4]) == ("≤a", r"\mine = 1")
    assert each(".step .witness dt", "e.textContent") == ["α", "A"]
    assert each(".step .witness td") == ["1", "2", "3", "4"]


def test_pictures_are_drawn(show):
    each = show(CLAIMS)
    assert each("figure h3") == ["Simplex codewords", "Teaching sets", "TD against Λ"]
    assert min(each(".panels svg[role=img]", "e.getBoundingClientRect().width")) > 150
    assert min(each(".panels polyline.main", "e.getTotalLength()")) > 20


def test_a_gauge_passes_its_mark_when_the_error_passes_the_tolerance(show):
    ratios = (0, 1e-3, 0.9, 1.2, 1e30)
    each = show(report(*(replace(wrong(f"f{ratio}"), worst_ratio=ratio) for ratio in ratios)))
    places, (limit, *_) = (
        each(".gauge circle", "e.cx.baseVal.value"),
        each(".limit", "e.getBBox().x"),
    )
    assert places == sorted(set(places))
    assert [place > limit for place in places] == [ratio > 1 for ratio in ratios]


def test_a_cell_of_the_grid_leads_to_its_row(show, browser):
    each = show(SOLVERS, unfold=False)
    assert each(".finding h3") == [DOUBLED, "", DOUBLED]
    assert each(".finding pre", "e.textContent") == ["print(1 < 2)\n"]
    assert each(".grid tr:last-child td")[:8] == ["✓", "", "", "", "", "", "✗", ""]
    browser.find_element("css selector", ".grid tr:last-child .bad a").click()
    assert each(":target", "e.checkVisibility() && e.cells[0].firstChild.data") == ["f3"]


def test_a_long_page_lays_out_only_what_is_in_view(show):
    each = show(report(*(step(line) for line in range(1000)), step(1000, "refuted")), unfold=False)
    laid_out = each(".step", "e.checkVisibility({contentVisibilityAuto: true})")
    assert (len(laid_out), sum(laid_out) <= 200) == (1001, True)
    assert each("#failures h3") == ["a.tex:1000"]
