"""The names that people give to text, label and id columns."""

import re

_NAMES = {
    "text": "text texts review reviews reviewtext sentence sentences content comment comments "
    "message body tweet document doc utterance phrase feedback description question sms "
    "headline abstract texte texto testo 文本 текст",
    "label": "label labels class category sentiment target polarity intent topic tag y rating "
    "stars emotion klasse kategorie catégorie categoría etiqueta étiquette 标签 метка",
    "id": "id uid uuid guid idx",
    "rationale": "rationale rationales",
}
NAMES = {role: frozenset(names.split()) for role, names in _NAMES.items()}
_SIDES = {
    "source": {"source", "src", "source_text", "input", "input_text", "original"},
    "target": {"target", "tgt", "trg", "target_text", "output", "output_text", "translation"},
}
_NOT_CONTENT = NAMES["id"] | {"date", "time", "length", "count", "url", "confidence", "author"}


def normal(name: str) -> str:
    return " ".join(name.split()).casefold()


def is_named(name: str, role: str) -> bool:
    return normal(name) in NAMES[role]


def is_side(name: str, side: str) -> bool:
    """Says whether a name is a usual one for the `source` or the `target` of a pair."""
    return normal(name).replace(" ", "_") in _SIDES[side]


def suggests(name: str, role: str) -> bool:
    """Says whether a name such as `review_text` or `ReviewText` ends in a usual name."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    if not 0 < len(words) <= 3 or (role != "id" and _NOT_CONTENT.intersection(words)):
        return False
    if role == "text" and NAMES["label"].intersection(words):
        return False
    return words[-1] in NAMES[role] or (role == "label" and words[0] in NAMES[role])


def is_number(cell: str) -> bool:
    return re.fullmatch(r"\s*[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?\s*", cell) is not None
