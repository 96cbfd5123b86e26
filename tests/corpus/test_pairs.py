"""Reading pairs, cutting them into pieces, and linking them by a glossary."""

from collections import Counter

import pytest
import tensorflow as tf
from hypothesis import assume, example, given
from hypothesis import strategies as st

from sana import ReadOptions, SanaError, check
from sana.core.config import WordSettings
from sana.corpus.lexicons.glossary import Linker
from sana.corpus.lexicons.glossary_file import load_glossary
from sana.corpus.pieces import PieceSplitter, join_pieces, learn_pieces
from sana.corpus.reading.reader import Reader
from sana.corpus.words import encode, split_words

PAIRS = [("A man, running.", "Ein Mann, rennend."), ("Yes", "Ja"), ("yes", "ja")]
ROWS = "".join(f"{source}\t{target}\n" for source, target in PAIRS)
PIECES, WRITTEN = learn_pieces(
    Counter({" man": 9, " Ada": 3, " rare": 1}),
    Counter({" Mann": 9, " Ada": 3}),
    WordSettings(min_count=5),
)
SPLITTER = PieceSplitter(PIECES)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (f"source\ttarget\n{ROWS}", {}),
        (ROWS, {}),
        (f"en\tde\n{ROWS}", {"header": True}),
        ("My pairs\nTarget;Source\n" + "".join(f"{t};{s}\n" for s, t in PAIRS), {}),
        ("".join(f'{{"id": 1, "en": "{s}", "de": "{t}"}}\n' for s, t in PAIRS), {}),
        ("".join(f"x\t{t}\t{s}\n" for s, t in PAIRS), {"text_column": "3", "label_column": "2"}),
    ],
)
def test_pairs_are_read_as_typed(tmp_path, content, options):
    (path := tmp_path / "pairs.txt").write_text(content)
    rows = Reader(path, ReadOptions(**options), pairs=True)
    assert [(row.text, row.label) for row in rows] == PAIRS


def test_sources_alone_can_be_read(tmp_path):
    for content in ("source\nA man runs.\n", "target,source\nEin Mann rennt.,A man runs.\n"):
        (path := tmp_path / "new.csv").write_text(content)
        assert [row.text for row in Reader(path, labelled=False, pairs=True)] == ["A man runs."]


def test_check_names_what_is_wrong_with_pairs(tmp_path):
    (path := tmp_path / "pairs.tsv").write_text(f"source\ttarget\n{ROWS}No\t\n")
    (glossary := tmp_path / "glossary.txt").write_text("man Mann\ndog Hund\n")
    report = check(path, task="seq2seq", lexicon=glossary)
    assert (report["rows"], report["errors"]) == (3, [])
    assert report["skipped"] == [{"line": 5, "reason": "blank target"}]
    assert report["lexicon"]["unmatched"] == ["dog = Hund"]
    glossary.write_text("Mann,man\n")
    with pytest.raises(SanaError, match="source language in the first column"):
        check(path, task="seq2seq", lexicon=glossary)
    path.write_text('{"en": "Yes", "de": "Ja", "fr": "Oui"}')
    with pytest.raises(SanaError, match="--source-column"):
        check(path, task="seq2seq")


def test_pieces_are_shared_and_the_targets_come_first():
    assert PIECES[256:] == [" Ada", " Mann", " man"]
    assert WRITTEN == 258


def test_the_vocabulary_stays_within_its_limit():
    counts = Counter({f" w{number}x": number for number in range(1, 200)})
    assert 0 < len(learn_pieces(counts, counts, WordSettings(max_vocabulary=20))[0]) - 256 <= 20


@given(st.lists(st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1), max_size=5))
@example(["„Ada’s", "Mann“,", "3,5%", "(电影)", "T-Shirt!"])
def test_pieces_spell_any_text_with_its_case_and_spacing(parts):
    words = split_words(encode(["first row", " ".join(parts)]))
    # The splitter drops invisible words.
    assume("".join(parts).encode() == b"".join(words.raw[1].numpy()))
    texts, _, ends = join_pieces(PIECES, SPLITTER.split(words)[0].to_tensor())
    assert texts.numpy()[1].decode() == " ".join(parts)
    assert ends[1, -1] == len(" ".join(parts))


def test_stray_spaces_and_broken_bytes_are_left_out_of_a_text():
    written = [" ", " Ada", " ", " ", " Mann", " ", "x", "\xff", " "]
    texts, _, ends = join_pieces(PIECES, tf.constant([[PIECES.index(p) + 2 for p in written]]))
    assert texts.numpy().tolist() == [b"Ada Mann x"]
    assert ends[0, 4] == len("Ada Mann")


def test_a_glossary_file(tmp_path):
    path = tmp_path / "glossary.csv"
    path.write_text("Source,Target\n# Food\nhot dog,Hotdog,4\ndog,Hund,2\ndog,Rüde,a note\n")
    assert load_glossary(str(path), print) == {
        ("hot dog", "Hotdog"): 1,
        ("dog", "Hund"): 0.5,
        ("dog", "Rüde"): 0.25,
    }
    path.write_text("dog,Hund\ncat\n")
    with pytest.raises(SanaError, match='line 2: "cat" has no translation'):
        load_glossary(str(path), print)


def test_links_need_both_sides_and_prefer_the_longer_pair():
    linker = Linker("g", {("hot dog", "Hotdog"): 1.0, ("dog", "Hund"): 0.5, ("a", "kein"): 1.0})
    sides = ["a Dog eats a hot dog", "a dog"], ["Hund isst Hotdog", "ein Tier"]
    source, target, weights = linker.link(*(split_words(encode(side)).folded for side in sides))
    dog, _, hot_dog = target[:3]
    assert source.tolist() == [0, dog, 0, 0, hot_dog, hot_dog, 0, 0]
    assert 0 < dog != hot_dog > 0
    assert weights.tolist() == [0.5, 0, 1, 0, 0]
    assert linker.report()["row_coverage"] == 0.5
