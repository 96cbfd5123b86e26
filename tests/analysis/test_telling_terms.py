import random

import numpy as np
import pytest

from sana.analysis.audit.passages import Passages
from sana.analysis.audit.telling_terms import telling_terms
from sana.corpus.words import folded_words


def terms_of(rows):
    """Every word pushes alike, as it nearly does over a contextual encoder."""
    texts, labels = zip(*rows, strict=True)
    split, names = folded_words(texts), sorted(set(labels))
    spellings, words = np.unique([word for text in split for word in text], return_inverse=True)
    lengths = np.array(list(map(len, split)))
    passages = Passages(spellings.tolist(), words, np.ones(len(words)), lengths)
    found = telling_terms(passages, np.equal.outer(labels, names), np.ones(len(words), bool))
    return {term.text: names[term.column] for term in found}


def made_up(cues, filler, gap, seed=0):
    """The first filler word is twice as common in the first class."""
    generator, rows = random.Random(seed), []
    for _ in range(200):
        for number, (name, words) in enumerate(cues.items()):
            parts = generator.choices(filler, [2 - bool(number), *[1] * (len(filler) - 1)], k=5)
            parts.insert(generator.randrange(6), generator.choice(words))
            rows.append((gap.join(parts), name))
    return rows


@pytest.mark.parametrize(
    ("cues", "filler", "gap"),
    [
        ({"a": ["prime minister", "vote"], "b": ["goal", "🏆"]}, "the of , 12 said new", " "),
        ({"a": ["regierung", "wahl"], "b": ["tor", "fussball"]}, "der die und nicht ein zu", " "),
        ({"a": ["выборы", "закон"], "b": ["футбол", "гол"]}, "и в не на что он", " "),
        ({"a": ["حكومة", "قانون"], "b": ["كرة القدم", "هدف"]}, "في من على هذا ما لا", " "),
        ({"a": ["सरकार", "चुनाव"], "b": ["क्रिकेट", "खेल"]}, "का है में और से को", " "),
        ({"a": ["政府", "选举"], "b": ["足球", "世界杯"]}, "的 了 是 在 我们 。", ""),
        ({"a": ["選挙", "政府"], "b": ["サッカー", "試合"]}, "の は を に です 。", ""),
        ({"a": ["รัฐบาล"], "b": ["ฟุตบอล"]}, "และ ที่ ของ ใน ไม่ จะ", ""),
    ],
)
def test_the_cues_are_found_whole_and_nothing_else(cues, filler, gap):
    expected = {word: name for name, words in cues.items() for word in words}
    assert terms_of(made_up(cues, filler.split(), gap)) == expected


def test_a_phrase_that_reverses_a_word_is_kept_and_a_stop_word_is_not():
    rows = [("it was good", "pos")] * 90 + [("not so, it was", "pos")] * 10
    rows += [("it was not good", "neg")] * 10 + [("she was bad", "neg"), ("bad it was", "neg")] * 40
    assert terms_of(rows) == {"good": "pos", "not good": "neg", "bad": "neg"}


def test_classes_given_at_random_have_next_to_no_terms():
    generator = random.Random(0)
    words = ["".join(generator.choices("abcdefgh", k=5)) for _ in range(1500)]
    rows = [(" ".join(generator.choices(words, k=8)), generator.choice("ab")) for _ in range(1000)]
    assert len(terms_of(rows)) <= 5
