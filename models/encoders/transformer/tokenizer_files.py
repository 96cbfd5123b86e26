"""Reads how a checkpoint wants its text: the pieces, the case and the prompt."""

import json
import re
from pathlib import Path
from typing import Any

from sana.core.errors import quote

FILES = (
    "vocab.txt",
    "tokenizer.json",
    "tokenizer_config.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
)
_NORMALIZERS = {
    "wordpiece": {"BertNormalizer", "Lowercase", "StripAccents", "NFD", "NFC"},
    # Replace and Strip only tidy spaces in these tokenizers, and words hold none.
    "unigram": {"Precompiled", "Lowercase", "Replace", "Strip"},
    "byte_pairs": {"Lowercase"},
}
# The E5 models name their prompt only in their model cards.
_E5 = re.compile(r"(?<![a-z0-9])e5-(small|base|large)(?!.*instruct)")
# These favour the words in a window's first positions, so where a long text is cut would matter.
_SKIPPED_POSITIONS = {"e5-small-v2": 24}


def tokenizer_facts(folder: Path, name: str) -> dict[str, Any]:
    """Returns the fields of a BertShape that concern text, or raises ValueError."""
    saved, settings, sentence, prompts = (_json(folder / file) for file in FILES[1:])
    facts = _vocabulary(folder, saved)
    steps = _steps(saved.get("normalizer"), "normalizers")
    if unknown := sorted(steps.keys() - _NORMALIZERS[facts["tokenizer"]]):
        raise ValueError(f"its tokenizer normalises text with {quote(unknown[0])}")
    bert = steps.get("BertNormalizer", {})
    lower_case = bert.get("lowercase", "Lowercase" in steps)
    strip_accents = bert.get("strip_accents") if bert or not saved else "StripAccents" in steps
    # Only BERT's own tokenizer classes obey these settings. Others carry them as leftovers.
    if facts["tokenizer"] == "wordpiece" and (bert or not saved):
        lower_case = lower_case if saved else not _has_capitals(facts["pieces"])
        if not (saved and settings.get("tokenizer_class") == "PreTrainedTokenizerFast"):
            lower_case = settings.get("do_lower_case", lower_case)
            strip_accents = settings.get("strip_accents", strip_accents)
    facts |= _special_pieces(facts["tokenizer"], facts["pieces"])
    return facts | {
        "lower_case": bool(lower_case or sentence.get("do_lower_case")),
        "strip_accents": bool(lower_case if strip_accents is None else strip_accents),
        "character_map": steps.get("Precompiled", {}).get("precompiled_charsmap") or "",
        "prompt": _prompt(prompts, name),
        "skipped_positions": _SKIPPED_POSITIONS.get(_own_name(name), 0),
    }


def _vocabulary(folder: Path, saved: dict[str, Any]) -> dict[str, Any]:
    model = saved.get("model", {})
    vocabulary = model.get("vocab", {})
    splitters = _steps(saved.get("pre_tokenizer"), "pretokenizers")
    # Older files do not name their model's type.
    if isinstance(vocabulary, list) and "Metaspace" in splitters:
        pieces, scores = map(list, zip(*vocabulary, strict=True))
        return {"tokenizer": "unigram", "pieces": pieces, "scores": scores}
    if "merges" in model and splitters.keys() == {"ByteLevel"}:
        pairs = (pair.split(" ") if isinstance(pair, str) else pair for pair in model["merges"])
        ranks = {"".join(pair): rank for rank, pair in reversed(list(enumerate(pairs, 1)))}
        pieces = sorted(vocabulary, key=vocabulary.get)
        # SentencePiece merges the highest score first. Single bytes need only be usable.
        scores = [-ranks.get(piece, int(len(piece) == 1)) for piece in pieces]
        return {"tokenizer": "byte_pairs", "pieces": pieces, "scores": scores}
    if saved and model.get("continuing_subword_prefix") != "##":
        raise ValueError(f"its tokenizer is an unknown kind of {quote(model.get('type'))}")
    if (folder / "vocab.txt").is_file():
        lines = (folder / "vocab.txt").read_bytes().decode().removesuffix("\n").split("\n")
        return {"tokenizer": "wordpiece", "pieces": [line.removesuffix("\r") for line in lines]}
    if not saved:
        raise ValueError("it has neither tokenizer.json nor vocab.txt")
    return {"tokenizer": "wordpiece", "pieces": sorted(vocabulary, key=vocabulary.get)}


def _special_pieces(tokenizer: str, pieces: list[str]) -> dict[str, str]:
    # MPNet's vocabulary is BERT's with <s> and </s> put in front, and it uses those.
    start, end = ("<s>", "</s>") if "<s>" in pieces[:4] else ("[CLS]", "[SEP]")
    unknown = "[UNK]" if tokenizer == "wordpiece" or "<unk>" not in pieces else "<unk>"
    if missing := [piece for piece in (start, end, unknown) if piece not in pieces]:
        raise ValueError(f"it lacks {' and '.join(missing)}")
    return {"start_piece": start, "end_piece": end, "unknown_piece": unknown}


def _steps(step: dict[str, Any] | None, key: str) -> dict[str, dict[str, Any]]:
    """Returns a stage of tokenizer.json by type, whether it is one step or a sequence."""
    return {one["type"]: one for one in step.get(key, [step])} if step else {}


def _has_capitals(pieces: list[str]) -> bool:
    """Tells a cased vocabulary. An uncased one has capitals in a few markers, such as [CLS]."""
    capitals = sum(piece != piece.lower() and piece[0] not in "[<" for piece in pieces)
    return capitals > len(pieces) / 100


def _prompt(settings: dict[str, Any], name: str) -> str:
    prompts = {key.lower(): text for key, text in (settings.get("prompts") or {}).items() if text}
    keys = [(settings.get("default_prompt_name") or "").lower(), "classification"]
    # A prompt for queries alone is for search: such a model reads other texts bare.
    if prompts.keys() & {"document", "passage"}:
        keys.append("query")
    if found := [prompts[key] for key in keys if key in prompts]:
        return found[0]
    return "query: " if _E5.search(_own_name(name)) else ""


def _own_name(name: str) -> str:
    """The lower-case name without its maker's, from a hub name, a folder or a cached snapshot."""
    path = Path(name).absolute()
    folder = path.parents[1] if path.parent.name == "snapshots" else path
    return folder.name.rpartition("--")[2].lower()


def _json(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.is_file() else {}
