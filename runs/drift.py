"""How new data differs from what the published model was made from.

Length and unknown words are compared with the texts that it was judged on.
"""

import heapq
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from scipy import stats

from sana.core.errors import quote, quote_all
from sana.core.run_folder import RunFolder
from sana.corpus.labels import label_key
from sana.corpus.renaming import UNCHANGED, Renaming
from sana.corpus.splits import text_key
from sana.corpus.words import folded_words
from sana.runs.version_data import VersionData
from sana.serving.model_info import read_vocabulary

Report = dict[str, Any]
_SAMPLE_TEXTS = 2000
# Drift must be both large and beyond luck.
_SIGNIFICANCE = 0.01
_MIN_LENGTH_DISTANCE = 0.2
_MIN_UNKNOWN_RISE = 0.03
_MIN_LABEL_DISTANCE = 0.1


def drift_report(
    run: RunFolder, texts: Iterable[str], labels: Mapping[str, int], renaming: Renaming = UNCHANGED
) -> Report:
    version = run.latest()
    data, report = VersionData.read(run.record_folder(version)), dict[str, Any](version=version)
    if data.judged:
        splitter = run.record(version)["config"]["words"]["splitter"]
        before = _sample_words((answer.text for answer in data.judged), splitter)
        after, known = _sample_words(texts, splitter), set(read_vocabulary(run.model(version)))
        known_before = known
        if text_key(data.judged[0].text) in data.trained_keys:
            # Without the text that holds it, a word that is only just common enough is unknown.
            counts = Counter(word for words in before for word in words)
            least = run.record(version)["config"]["words"]["min_count"]
            known_before = known - {word for word, n in counts.items() if n == least}
        report["length"] = _length_drift(before, after)
        report["unknown_words"] = _unknown_word_drift(before, known_before, after, known)
    if labels and run.record(version)["labels"]:
        groups = renaming.grouped(run.record(version)["labels"])
        report["labels"] = _label_drift({name: sum(rows) for name, rows in groups.items()}, labels)
    return report


def drift_warnings(report: Report) -> list[str]:
    return [
        f"Drift from version {report['version']}: {part['summary']}."
        for part in report.values()
        if isinstance(part, dict) and part["drifted"]
    ]


def _sample_words(texts: Iterable[str], splitter: int) -> list[list[str]]:
    return folded_words(heapq.nsmallest(_SAMPLE_TEXTS, texts, key=text_key), splitter)


def _length_drift(before: list[list[str]], after: list[list[str]]) -> Report:
    old, new = ([len(words) for words in texts] for texts in (before, after))
    test = stats.ks_2samp(old, new, method="asymp")
    return {
        "drifted": bool(test.statistic > _MIN_LENGTH_DISTANCE and test.pvalue < _SIGNIFICANCE),
        "published": float(np.median(old)),
        "new": float(np.median(new)),
        "summary": f"the median length is {np.median(new):g} words, and was {np.median(old):g}",
    }


def _unknown_word_drift(
    before: list[list[str]], known_before: set[str], after: list[list[str]], known: set[str]
) -> Report:
    old, new = (
        [sum(word not in usual for word in words) / max(len(words), 1) for words in texts]
        for texts, usual in ((before, known_before), (after, known))
    )
    old_share, new_share = float(np.mean(old)), float(np.mean(new))
    unknown = Counter(word for words in after for word in words if word not in known)
    commonest = [word for word, _ in unknown.most_common(5)]
    rose = stats.mannwhitneyu(new, old, alternative="greater").pvalue < _SIGNIFICANCE
    summary = f"unknown words make up {new_share:.1%} of a text, and were {old_share:.1%}"
    return {
        "drifted": bool(rose and new_share - old_share > _MIN_UNKNOWN_RISE),
        "published": old_share,
        "new": new_share,
        "commonest": commonest,
        "summary": f"{summary} ({quote_all(commonest)})" if commonest else summary,
    }


def _label_drift(before: Mapping[str, int], after: Mapping[str, int]) -> Report:
    old, new = ({label_key(name): rows for name, rows in side.items()} for side in (before, after))
    names = {label_key(name): name for name in [*after, *before]}
    table = np.array([[side.get(key, 0) for key in names] for side in (old, new)])
    shares = table / table.sum(1, keepdims=True)
    change = np.abs(shares[0] - shares[1])
    unseen = [name for key, name in names.items() if key not in old]
    shifted = change.sum() / 2 > _MIN_LABEL_DISTANCE and (
        stats.chi2_contingency(table).pvalue < _SIGNIFICANCE
    )
    most = int(change.argmax())
    summary = (
        f"the label {quote(list(names.values())[most])} has {shares[1, most]:.0%} of the rows, "
        f"and had {shares[0, most]:.0%}"
    )
    return {
        "drifted": bool(shifted or unseen),
        "published": dict(before),
        "new": dict(after),
        "unseen": unseen,
        "summary": f"{summary}; new labels: {quote_all(unseen)}" if unseen else summary,
    }
