"""The report and the comparison, each as one HTML file that needs no other."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from handrail.eval import statistics
from handrail.eval.reports import numbers
from handrail.eval.reports.comparison import Comparison
from handrail.eval.reports.results import Results
from handrail.eval.reports.scoring import FAILURES, Scored, sample_of, worst_first
from handrail.eval.runs.folder import Record, Stage

MAX_CASES_SHOWN = 6000
"""The worst. The rest are in cases.csv."""

_SCRIPT = Path(__file__).with_name("templates") / "search.js"
_CHARTED = ("words", "rouge_l", "specificity", "model_words", "seconds")
_BARS = 12


def report(results: Results, scored: Sequence[Scored], records: Mapping[Stage, Record]) -> bytes:
    charted = (x for x in (*results.scales, *_CHARTED) if x in results.overall.means)
    return render(
        "report.html",
        _SCRIPT,
        results=results,
        records=records,
        cases=worst_first(scored)[:MAX_CASES_SHOWN],
        failures=FAILURES,
        histograms={name: _histogram(scored, name, results) for name in charted},
    )


def comparison(compared: Comparison) -> bytes:
    return render("comparison.html", _SCRIPT, comparison=compared)


def _histogram(scored: Sequence[Scored], name: str, results: Results) -> list[tuple[float, int]]:
    """The middle of each bar, and its count. A scale has a bar for each whole score."""
    values, scale = [value for _, value in sample_of(scored, name)], results.scales.get(name)
    if scale:
        edges = np.arange(scale.lowest, scale.highest + 2) - 0.5
    elif min(values) == max(values):
        return [(values[0], len(values))]
    else:
        edges = np.linspace(min(values), max(values), _BARS + 1)
    counts, _ = np.histogram(values, edges)
    return list(zip(map(float, (edges[:-1] + edges[1:]) / 2), map(int, counts), strict=True))


def render(template: str, script_path: Path, **values: object) -> bytes:
    """The template stands beside its script, and may extend those here."""
    environment = Environment(
        loader=FileSystemLoader([script_path.parent, _SCRIPT.parent]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    script = script_path.read_text("utf-8")
    environment.globals |= {
        "number": numbers.number,
        "interval": numbers.interval,
        "chance": numbers.chance,
        "draws": statistics.DRAWS,
        "script": script,
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    return environment.get_template(template).render(**values).encode(errors="replace")
