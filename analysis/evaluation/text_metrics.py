"""BLEU and chrF from sacreBLEU, on its scale of 0 to 100. A pair is an output and its reference."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from sacrebleu.metrics import BLEU, CHRF

from sana.corpus.splits import text_key

Pairs = Sequence[tuple[str, str]]
_LENGTH_EDGES = (10, 15, 20, 30, 40, 50)
LENGTH_GROUPS = (*(f"{a + 1}-{b}" for a, b in pairwise((0, *_LENGTH_EDGES))), "over 50")
_STANDARD_ERRORS = 2
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\u9fff]")


def text_metrics(pairs: Pairs) -> dict[str, Any]:
    outputs, references = zip(*pairs, strict=True)
    # The usual tokenizer would take a whole Chinese, Japanese or Thai sentence for one word.
    bleu = BLEU(force=True, tokenize="char" if _is_unspaced(references) else "13a")
    return {
        "rows": len(pairs),
        "bleu": bleu.corpus_score(outputs, [references]).score,
        "chrf": CHRF().corpus_score(outputs, [references]).score,
        "exact_match": float(
            np.mean([output.split() == wanted.split() for output, wanted in pairs])
        ),
        "bleu_signature": str(bleu.get_signature()),
    }


def by_source_length(pairs: Pairs, lengths: Sequence[int]) -> list[dict[str, Any]]:
    groups = defaultdict(list)
    for pair, length in zip(pairs, lengths, strict=True):
        groups[bisect_left(_LENGTH_EDGES, length)].append(pair)
    return [
        {"words": LENGTH_GROUPS[group]} | {name: found[name] for name in ("rows", "bleu", "chrf")}
        for group in sorted(groups)
        for found in [text_metrics(groups[group])]
    ]


def row_scores(pairs: Pairs) -> np.ndarray:
    """Returns each pair's own chrF."""
    metric = CHRF()
    return np.array([metric.sentence_score(output, [wanted]).score for output, wanted in pairs])


def chance_figures(pairs: Pairs) -> dict[str, float]:
    """A model that reads its source scores better on its own reference than on another row's.

    Returns the rows' mean chrF, and the bar: that of mismatched rows, plus two standard errors.
    """
    ordered = sorted(pairs, key=lambda pair: text_key(f"{pair[1]}\n{pair[0]}"))
    outputs, references = zip(*ordered, strict=True)
    own = row_scores(ordered)
    other = row_scores(list(zip(outputs, [*references[1:], references[0]], strict=True)))
    luck = _STANDARD_ERRORS * np.std(own - other) / np.sqrt(len(own))
    return {"row_chrf": float(own.mean()), "chance_bar": float(other.mean() + luck)}


def _is_unspaced(references: Sequence[str]) -> bool:
    text = "".join(references[:1000])
    return len(_UNSPACED.findall(text)) > len(text) / 2
