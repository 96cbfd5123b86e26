"""The page that a study writes."""

from pathlib import Path
from typing import Any

from sana.analysis.reports import charts
from sana.analysis.reports.pages import render
from sana.core.errors import count
from sana.studies.label_curve import ARMS

_CONTRASTS = {
    "adapted - none": "The adapted list − no list",
    "adapted - list": "The adapted list − the unadapted list",
    "adapted - random": "The adapted list − a random list",
    "adapted - linear": "The adapted list − a linear model",
    "list - none": "The unadapted list − no list",
    "none - linear": "No list − a linear model",
}


def study_report(study: dict[str, Any]) -> bytes:
    differences = {
        key: {_CONTRASTS[name]: gain for name, gain in test["differences"].items()}
        for key, test in study["tests"].items()
        if key != "before_attack"
    }
    curves: dict[str, dict[int, float]] = {}
    for point in study["learning_curve"]:
        for arm in study["learning_curve"][0]["accuracy"]:
            curve = curves.setdefault(study["arms"][arm], {})
            curve[point["training_rows"]] = point["accuracy"][arm]["mean"]
    learning = charts.learning_curves(curves) if curves else None
    titles, points = {arm: title for arm, (title, _) in ARMS.items()}, study["label_curve"]
    few = {title: [point["accuracy"][arm] for point in points] for arm, title in titles.items()}
    labels = charts.label_curves([point["labels"] for point in points], few) if points else None
    return render(
        Path(__file__).with_name("study.html"),
        study=study,
        test_titles=[f"{t['title']} ({count(t['rows'], 'row')})" for t in study["tests"].values()],
        differences=differences,
        intervals={key: charts.intervals(gains) for key, gains in differences.items()},
        curves=curves,
        learning=learning,
        labels=labels,
        controls=titles,
    )
