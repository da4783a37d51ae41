"""The report's page. It loads nothing and runs no script, and users' text stays text."""

from collections.abc import Mapping, Sequence
from html import escape
from importlib.resources import files

from shaftwatch.condition.analysis import Analysis
from shaftwatch.condition.examination import Examination
from shaftwatch.condition.nameplate import Nameplate
from shaftwatch.condition.states import Verdict
from shaftwatch.report.figures import draw_channel
from shaftwatch.report.plot import Figure


def write_page(sections: Sequence[str], title: str = "Vibration report") -> str:
    style = files(__package__).joinpath("style.css").read_text(encoding="utf-8")
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title><style>{style}</style></head>
<body><h1>{title}</h1>
{"".join(sections)}
<footer>Made by Shaftwatch. It advises; it is not a protection system.</footer></body></html>
"""


def describe_file(analysis: Analysis, examination: Examination, nameplate: Nameplate) -> str:
    """One file's section of the page."""
    channels = "".join(
        f"<h3>Channel {escape(name)}</h3>"
        + "".join(map(describe_figure, draw_channel(examination, index, analysis.fault)))
        for index, name in enumerate(examination.recording.channels)
    )
    return f"""<section><h2>{escape(analysis.file)}</h2>
{describe_verdict(analysis, _facts(analysis, nameplate))}
{channels}</section>
"""


def describe_verdict(verdict: Verdict, facts: Mapping[str, str | None]) -> str:
    named = verdict.fault not in (None, "none")
    headline = verdict.status + (f": {verdict.fault}" if named else "")
    evidence = "".join(f"<li>{escape(line)}</li>" for line in verdict.evidence)
    advice = f"<h3>Advice</h3><p>{escape(verdict.advice)}</p>" if verdict.advice else ""
    return f"""<p class="status {verdict.status}">{headline.replace("_", " ").capitalize()}</p>
{describe_facts(facts)}<h3>Evidence</h3><ul>{evidence}</ul>{advice}"""


def describe_facts(facts: Mapping[str, str | None]) -> str:
    listed = "".join(
        f"<div><dt>{escape(name)}</dt><dd>{escape(value)}</dd></div>"
        for name, value in facts.items()
        if value
    )
    return f"<dl>{listed}</dl>"


def _facts(analysis: Analysis, nameplate: Nameplate) -> dict[str, str | None]:
    velocity, orders = analysis.velocity_rms_mm_s, nameplate.fault_orders
    given = f"{nameplate.rpm:g} rpm, as given" if nameplate.rpm else None
    return {
        "Record": f"{analysis.duration_s:.3g} s at {analysis.sample_rate_hz:g} Hz",
        "RMS": f"{analysis.rms:.3g} {analysis.unit or ''}",
        "Velocity": None if velocity is None else f"{velocity:.3g} mm/s RMS",
        "Zone": analysis.iso_zone,
        "Speed": f"{analysis.shaft_rpm:g} rpm" if analysis.shaft_rpm else given,
        "Bearing": ", ".join(f"{order:g}" for order in orders) if orders else nameplate.bearing,
    }


def describe_figure(figure: Figure) -> str:
    legend = "".join(f'<span class="{kind}">{escape(text)}</span>' for kind, text in figure.legend)
    return (
        f"<figure><figcaption><b>{escape(figure.title)}</b>{legend}</figcaption>"
        f'<div class="plot">{figure.svg}</div></figure>\n'
    )
