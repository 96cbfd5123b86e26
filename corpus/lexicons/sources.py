"""Turns a `--lexicon` value into a word list."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from importlib import resources
from pathlib import Path

from sana.core.errors import SanaError, quote, quote_all
from sana.corpus.lexicons.list_file import ListSource, read_word_list
from sana.corpus.lexicons.word_list import WordList, sign_side
from sana.corpus.nltk_data import from_nltk
from sana.corpus.reading.table import Notify

# Sources that annotate rows without a list of words.
LISTLESS = ("ner", "distill", "rationales", "none")
# A SentiWordNet word is listed when its senses, on average, are at least this subjective.
_MIN_SUBJECTIVITY = 0.1
_MAX_VALENCE = 4
Signed = Iterator[tuple[str, float]]  # Each entry, and how positive it is, from -1 to 1.


def load_word_list(source: str | ListSource, notify: Notify) -> WordList:
    lexicon = str(source)
    if lexicon in LISTLESS:
        return WordList()
    if lexicon in _PUBLIC_LISTS:
        signed = dict(_PUBLIC_LISTS[lexicon]())
        sides = {entry: sign_side(value) for entry, value in signed.items() if value}
        return WordList(dict.fromkeys(signed, 1.0), sides)
    if not Path(lexicon).is_file():
        raise SanaError(
            f"--lexicon {quote(lexicon, 300)} is not a file; give a word list's path or one of "
            f"{quote_all(BUILT_IN)}."
        )
    return read_word_list(ListSource.of(source), notify)


def _vader() -> Signed:
    text = (resources.files("vaderSentiment") / "vader_lexicon.txt").read_text("utf-8")
    lines = (line.split("\t") for line in text.splitlines() if line)
    return ((cells[0], float(cells[1]) / _MAX_VALENCE) for cells in lines)


def _opinion() -> Signed:
    for name, sign in (("positive-words.txt", 1.0), ("negative-words.txt", -1.0)):
        for line in _nltk_lines("opinion_lexicon", name, "latin-1"):
            if not line.startswith(";"):
                yield line, sign


def _sentiwordnet() -> Signed:
    """Weights each sense by 1/rank, since WordNet orders senses by frequency."""
    scores: dict[str, float] = defaultdict(float)
    leanings: dict[str, float] = defaultdict(float)
    weights: dict[str, float] = defaultdict(float)
    for line in _nltk_lines("sentiwordnet", "SentiWordNet_3.0.0.txt", "utf-8"):
        if line.startswith("#"):
            continue
        _, _, positive, negative, terms = line.split("\t")[:5]
        for term in terms.split():
            word, _, rank = term.rpartition("#")
            scores[word] += (float(positive) + float(negative)) / int(rank)
            leanings[word] += (float(positive) - float(negative)) / int(rank)
            weights[word] += 1 / int(rank)
    for word, score in scores.items():
        if score / weights[word] >= _MIN_SUBJECTIVITY:
            yield word.replace("_", " "), leanings[word] / weights[word]


def _nltk_lines(corpus: str, name: str, encoding: str) -> list[str]:
    import nltk

    def read() -> bytes:
        with nltk.data.find(f"corpora/{corpus}/{name}").open() as stream:
            return stream.read()

    content = from_nltk(corpus, read, "use --lexicon vader, which needs no download")
    return [line.strip() for line in content.decode(encoding).splitlines() if line.strip()]


_PUBLIC_LISTS: dict[str, Callable[[], Signed]] = {
    "vader": _vader,
    "sentiwordnet": _sentiwordnet,
    "opinion": _opinion,
}
BUILT_IN = (*_PUBLIC_LISTS, *LISTLESS)
