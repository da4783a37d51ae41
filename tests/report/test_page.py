import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from shaftwatch.condition.analysis import study
from shaftwatch.condition.nameplate import Nameplate
from shaftwatch.report.page import describe_file, write_page
from shaftwatch.report.plot import LEFT
from tests.condition.rig import Rig
from tests.report.browser import rendered

NAMEPLATE = Nameplate(rpm=1480, bearing="6205")
MARKUP = '"><img src=x><script>document.title=1</script>'


def report(recording, file="pump.csv", nameplate=NAMEPLATE):
    return write_page([describe_file(*study(file, recording, nameplate), nameplate)])


def plots(page):
    return [ElementTree.fromstring(svg) for svg in re.findall("<svg.*?</svg>", page)]


def highest_x(svg):
    points = [point.split(",") for point in svg.find("polyline").get("points").split()]
    return float(min(points, key=lambda point: float(point[1]))[0])


def cursor_x(svg, label):
    return next(float(text.get("x")) for text in svg.iter("text") if text.text == label)


@pytest.fixture(scope="module")
def faulty():
    rig = Rig()
    return rig.record(rig.bearing("outer_race"))


def test_a_report_has_the_verdict_and_three_plots_and_loads_nothing(faulty):
    page = report(faulty)
    assert "Warning: outer race" in page
    titles = re.findall("<figcaption><b>([A-Za-z ]+)", page)
    assert titles == ["Waveform", "Velocity spectrum", "Envelope spectrum"]
    assert not re.search(r"<script|<link|src=|href=|url\(|@import", page)


def test_the_highest_peaks_lie_under_their_cursors(faulty):
    _, velocity, envelope = plots(report(faulty))
    first_order = cursor_x(velocity, "1\N{MULTIPLICATION SIGN}")
    assert highest_x(velocity) == pytest.approx(first_order, abs=1.5)
    harmonic = (highest_x(envelope) - LEFT) / (cursor_x(envelope, "BPFO") - LEFT)
    assert harmonic == pytest.approx(max(round(harmonic), 1), abs=0.02)


@pytest.mark.parametrize("nameplate", [NAMEPLATE, Nameplate()], ids=["known", "unknown"])
@pytest.mark.parametrize("unit", ["g", "degC", None])
@pytest.mark.parametrize(
    "signal",
    [np.ones(1), np.zeros(5000), Rig().white(1e-30)[:70], Rig().white(1e30)[:5000]],
    ids=["one sample", "flat", "tiny", "huge"],
)
def test_an_odd_record_is_still_drawn_with_finite_numbers(signal, unit, nameplate):
    page = report(Rig().record(signal, unit=unit), nameplate=nameplate)
    assert plots(page)
    assert not re.search(r"\b(nan|inf)\b", page)


def test_in_a_browser_the_plots_draw_and_names_with_markup_stay_text(faulty, tmp_path):
    samples = faulty.samples.repeat(2, axis=1)
    named = replace(faulty, samples=samples, channels=(MARKUP, "y"), unit="<img src=x>")
    (tmp_path / "a.html").write_text(report(named, MARKUP) + report(faulty), encoding="utf-8")
    page = rendered(tmp_path / "a.html")
    assert page.count("<polyline") == 7
    assert '<h2>"&gt;&lt;img src=x&gt;&lt;script&gt;' in page
    assert not re.search("<img|<script", re.sub('aria-label="[^"]*"', "", page))
