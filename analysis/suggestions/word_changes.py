"""Words to add to the list, and entries to drop or move."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from sana.analysis.audit.passages import Passages
from sana.analysis.audit.telling_terms import share_bounds, telling_terms
from sana.core.errors import count, quote
from sana.corpus.lexicons.phrases import folded_phrases
from sana.corpus.lexicons.word_list import SIGNS, Side, WordList
from sana.models.classifier.text_classifier import TextClassifier

_DEVIATIONS = 2.0
_MIN_TEXTS = 3
# An entry's lift for a class is (share - usual) / (1 - usual): `share` is the class's share of the
# texts that hold the entry, and `usual` its share of all texts. An entry says little if its lift's
# whole interval is below _CLEAR_LIFT, and its share is only slightly above the usual one.
_CLEAR_LIFT, _SLIGHT_LIFT, _SLIGHT_RATIO = 0.3, 0.1, 1.5
_LOW_TRUST = 0.5


def words_to_add(
    listed: WordList, passages: Passages, classes: np.ndarray, names: list[str]
) -> list[dict[str, Any]]:
    """Returns each class's best term, then each one's second best, and so on."""
    is_listed = passages.covered_by([*listed.sides | listed.weights, *listed.ignored])
    terms = telling_terms(passages, classes, ~is_listed)
    taken, turns = Counter[int](), []
    for term in terms:
        turns.append(taken[term.column])
        taken[term.column] += 1
    ordered = (terms[index] for index in np.argsort(turns, kind="stable"))
    return [{"word": t.text, "category": names[t.column], "texts": t.texts} for t in ordered]


def entries_to_drop(
    model: TextClassifier,
    listed: WordList,
    passages: Passages,
    classes: np.ndarray,
    names: list[str],
    verb: str,
) -> list[dict[str, str]]:
    """Returns the entries that mislead in the most texts first.

    `classes` is (texts, classes), and `verb` says where they came from, such as "are labelled".
    """
    sides, usual = listed.sides, classes.mean(0)
    # A binding entry is policy, whatever the texts say of it.
    binding = dict(listed.binding)
    holders = dict(passages.holders(entry for entry in sides if entry not in binding))
    columns, distrusted = _side_columns(sides, holders, classes), set(_distrusted(model))
    columns |= {name.casefold(): n for n, name in enumerate(names) if name not in SIGNS}
    if {side for side, _ in sides.values()} != {"+"}:
        columns |= {side: names.index(name) for side, name in model.outline.class_of_side.items()}
    found = []
    for entry, texts in holders.items():
        if len(texts) < _MIN_TEXTS:
            continue
        hits, total, own = classes[texts].sum(0), len(texts), columns.get(sides[entry][0])
        low, high = (
            (end - usual) / (1 - usual).clip(1e-9)
            for end in share_bounds(hits, np.array(total), _DEVIATIONS)
        )
        slight = np.minimum(usual + _SLIGHT_LIFT * (1 - usual), _SLIGHT_RATIO * usual)
        says_little = (high < _CLEAR_LIFT) & (hits / total <= slight)
        best = int(low.argmax())
        shown, rival = best if own is None else own, quote(names[best])
        facts = (
            f"of {count(total, 'text')} with it, {hits[shown]:,} {verb} {quote(names[shown])}, "
            f"against {usual[shown]:.0%} of all texts"
        )
        is_no_likelier = own is not None and hits[own] / total <= usual[own]
        if own is not None and 2 * hits[own] < hits[best] and low[best] > _CLEAR_LIFT:
            reason = f"Move it to {rival}: {facts}, and {hits[best]:,} {verb} {rival}."
        elif says_little.all() if own is None else says_little[own]:
            reason = f"Drop it: {facts}."
        elif is_no_likelier and entry in distrusted:
            reason = f"Drop it: it failed the counterfactual test, and {facts}."
        else:
            continue
        found.append((-(total - hits[shown]), entry, reason))
    return [{"word": entry, "reason": reason} for _, entry, reason in sorted(found)]


def _side_columns(
    sides: dict[str, Side], holders: dict[str, np.ndarray], classes: np.ndarray
) -> dict[str, int]:
    """Returns the class of each side whose entries mostly point to the same one."""
    if {side for side, _ in sides.values()} == {"+"}:
        return {}  # A plain list's entries may each speak for any class.
    usual, votes = classes.mean(0), dict[str, Counter[int]]()
    for entry, texts in holders.items():
        best = int((classes[texts].mean(0) - usual).argmax())
        votes.setdefault(sides[entry][0], Counter())[best] += 1
    return {
        side: column
        for side, counts in votes.items()
        for column, most in counts.most_common(1)
        if 3 * most >= 2 * counts.total()
    }


def _distrusted(model: TextClassifier) -> Iterator[str]:
    """Yields the entries whose votes adaptation turned down."""
    if model.listed:
        sides = model.outline.word_list.sides
        votes = dict(zip(model.listed.phrases.tolist(), model.listed.votes, strict=True))
        for (entry, (_, strength)), phrase in zip(
            sides.items(), folded_phrases(list(sides), model.outline.splitter), strict=True
        ):
            if votes.get(phrase, strength) < _LOW_TRUST * strength:
                yield entry
