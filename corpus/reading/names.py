"""The names that people give to text, label and id columns."""

import re
from collections.abc import Sequence

from sana.corpus.labels import label_key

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
# Taken only where no column has a name above.
RARER_NAMES = {
    "text": frozenset(["data"]),
    "label": frozenset(["cats", "tags", "categories", "classes", "topics", "intents", "genres"]),
}
_SPLITS = {
    "train": "train training trainset trn entrenamiento entraînement apprentissage treino "
    "treinamento addestramento обучение обучающая 训练 训练集 訓練",
    "validation": "validation valid val dev development devset eval evaluation validación "
    "validação validazione validierung валидация 验证 验证集 検証",
    "test": "test testing testset tst holdout heldout prueba teste тест тестовая "
    "测试 测试集 テスト",
}
_SPLIT_OF = {name: split for split, names in _SPLITS.items() for name in names.split()}
_VERDICTS = {"correct", "verdict", "approved", "accepted", "rejected", "discarded"}
_SPLIT_COLUMNS = {"split", "splits", "set", "subset", "partition"}
_YES = {"true", "t", "yes", "y", "x", "✓", "wahr", "ja", "vrai", "oui", "sí", "sim", "да", "是"}
_NO = {"false", "f", "no", "n", "falsch", "nein", "faux", "non", "não", "нет", "否"}
_SIDES = {
    "source": {"source", "src", "source_text", "input", "input_text", "original"},
    "target": {"target", "tgt", "trg", "target_text", "output", "output_text", "translation"},
}
_NOT_CONTENT = NAMES["id"] | {"date", "time", "length", "count", "url", "confidence", "author"}
_REMARKS = _NOT_CONTENT | {"reason", "why", "guess", "guesses", "path"}
# No digit can match in two ways, or a long run of them would take quadratic time.
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?")


def normal(name: str) -> str:
    return " ".join(name.split()).casefold()


def only(columns: list[str]) -> str | None:
    return columns[0] if len(columns) == 1 else None


def is_named(name: str, role: str) -> bool:
    return normal(name) in NAMES[role]


def is_side(name: str, side: str) -> bool:
    """Says whether a name is a usual one for the `source` or the `target` of a pair."""
    return normal(name).replace(" ", "_") in _SIDES[side]


def suggests(name: str, role: str) -> bool:
    """Says whether a name such as `review_text` or `ReviewText` ends in a usual name."""
    words = _words(name)
    if not 0 < len(words) <= 3 or (role != "id" and _NOT_CONTENT.intersection(words)):
        return False
    if role == "text" and NAMES["label"].intersection(words):
        return False
    return words[-1] in NAMES[role] or (role == "label" and words[0] in NAMES[role])


def is_remark(name: str) -> bool:
    """Says whether a column is about a row, such as a date or a reason, and no part of its text."""
    return not _REMARKS.union(NAMES["label"], NAMES["rationale"]).isdisjoint(_words(name))


def is_verdict(name: str) -> bool:
    return not _VERDICTS.isdisjoint(_words(name))


def is_split(name: str) -> bool:
    return len(name) < 40 and label_key(name) in _SPLIT_OF


def split_of(name: str) -> str | None:
    """Returns the split that a name such as `dev` or `train-00001.parquet` stands for."""
    words = re.findall(r"[^\W\d_]+", label_key(" ".join(_words(name[:200]))))
    splits = {_SPLIT_OF[word] for word in words if word in _SPLIT_OF}
    return splits.pop() if len(splits) == 1 else None


def flagged_split(column: str) -> str | None:
    """Returns the split that a column such as `is_test` marks."""
    words = _words(column)
    return _SPLIT_OF.get(words[1]) if len(words) == 2 and words[0] == "is" else None


def is_split_column(column: str) -> bool:
    return not _SPLIT_COLUMNS.isdisjoint(_words(column)[-1:]) or bool(flagged_split(column))


def flag_value(cell: str) -> bool | None:
    """Reads 1, 0, yes, no and the like. Anything else gives None."""
    if re.fullmatch(r"[01]([.,]0*)?", cell):
        return cell[0] == "1"
    return normal(cell) in _YES or (False if normal(cell) in _NO else None)


def holds_labels(cells: Sequence[str]) -> bool:
    return len(set(cells)) < len(cells) and len(set(cells)) <= (len(cells) + 2) / 2


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.strip()) is not None


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W_]+", spaced.casefold())
