import functools
import http.server
import io
import threading
import zipfile

import nltk
import pytest
import requests

from sana import SanaError
from sana.corpus.lexicons.ignoring import IgnoredWords, keep_words
from sana.corpus.lexicons.matching import LexiconMatcher, span_annotation
from sana.corpus.lexicons.sources import load_word_list
from sana.corpus.lexicons.spans import Located
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.words import encode, split_words


@pytest.fixture
def entries(tmp_path):
    def entries(content, encoding="utf-8"):
        (tmp_path / "list").write_bytes(content.encode(encoding))
        return load_word_list(str(tmp_path / "list"), lambda _: None).weights

    return entries


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_comments_blank_lines_and_encodings(entries, encoding):
    content = "# mine\r\n; also a comment\r\n\r\nCafé  # why\r\ntop 10\r\nC#\r\n"
    assert entries(content, encoding) == {"Café": 1, "top 10": 1, "C#": 1}


@pytest.mark.parametrize(
    "content",
    [
        "good\t2\nnot bad\t-4\n",
        "word,weight\ngood,0.5\nnot bad,1\n",
        "good;0,5\nnot bad\n",
        "good 2\nnot bad 4\n",
        "good 0.5\nnot bad\n",
        "good\t1.5\t0.4\t[1, 2]\nnot bad\t-3\t0.1\t[3, 3]\nnil\t0\n",
    ],
)
def test_weights(entries, content):
    assert entries(content) == {"good": 0.5, "not bad": 1}


def test_other_columns_are_entries_or_categories(entries):
    assert list(entries("good, bad\nfine\n")) == ["good", "bad", "fine"]
    assert list(entries("good,positive\nbad,negative\nfine,positive\n")) == ["good", "bad", "fine"]


@pytest.mark.parametrize(
    ("content", "sides"),
    [
        ("good,2\nbad,-4\nsent from,ignore\n", {"good": ("+", 0.5), "bad": ("-", 1)}),
        ("sent from\tIgnore\ngood\nsent from\n", {"good": ("+", 1)}),
        ("a,x\nsent from,ignore\nb,X\nc,x\n", dict.fromkeys("abc", ("x", 1))),
        ("sent from, ignore\n", {}),
    ],
)
def test_sides_and_words_to_ignore(tmp_path, content, sides):
    (tmp_path / "list").write_text(content)
    found = load_word_list(str(tmp_path / "list"), print)
    assert (found.sides, found.ignored) == (sides, ["sent from"])


def test_ignored_phrases_stay_within_a_text():
    words = split_words(encode(["Sent from x sent", "from X-Mailer", "", "sent from"]))
    kept = IgnoredWords(WordList(ignored=["SENT FROM", "x-mailer"])).kept(words)
    assert keep_words(words.folded, kept).to_list() == [[b"x", b"sent"], [b"from"], [], []]


@pytest.mark.parametrize(
    ("content", "message"), [("# nothing\n", "no entries"), ("a,1\nb,much\n", "line 2: the weight")]
)
def test_bad_lists(entries, content, message):
    with pytest.raises(SanaError, match=message):
        entries(content)


def test_matching_uses_the_word_splitter():
    listed = {"CAFE\u0301": 1, "not bad": 0.5, "bad": 0.25, "电影": 1, "well-made": 1, "at all": 1}
    matcher = LexiconMatcher(listed)
    words = split_words(encode(["Café is NOT bad", "bad at", "all 好电影", "not", "well - made"]))
    annotation = words.folded.with_values(matcher.annotate(Located.of(words))).to_list()
    assert annotation == [[1, 0, 0.5, 0.5], [0.25, 0], [0, 0, 1, 1], [0], [1, 1, 1]]
    assert matcher.unmatched() == ["at all"]


def test_rationales_mark_the_words_that_they_overlap():
    words = split_words(encode(["😀 so very bad", "fine"]))
    assert span_annotation(words.starts, words.ends, [[(6, 11)], []]).tolist() == [0, 0, 1, 1, 0]


def test_vader_needs_no_download():
    assert {"good", "awful"} <= set(load_word_list("vader", print).weights)


@pytest.fixture
def nltk_folder(tmp_path, monkeypatch):
    """An empty NLTK data folder, and a downloader that asks only a server on loopback."""
    folder, site = tmp_path / "nltk_data", tmp_path / "site"
    folder.mkdir(0o700)
    site.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=site)
    server = http.server.HTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()

    def download(corpus, quiet):
        response = requests.get(f"http://127.0.0.1:{server.server_port}/{corpus}.zip", timeout=5)
        if response.ok:
            zipfile.ZipFile(io.BytesIO(response.content)).extractall(folder / "corpora")
        return response.ok

    monkeypatch.setenv("NLTK_DATA", str(folder))
    monkeypatch.setattr(nltk.data, "path", [str(folder)])
    monkeypatch.setattr(nltk, "download", download)
    yield site
    server.shutdown()


def test_missing_nltk_data_is_fetched(nltk_folder):
    with zipfile.ZipFile(nltk_folder / "sentiwordnet.zip", "w") as archive:
        archive.writestr(
            "sentiwordnet/SentiWordNet_3.0.0.txt",
            "# header\na\t1\t0.75\t0\tgood#1 well_made#1 table#9\tx\n"
            "n\t2\t0\t0\ttable#1\ty\n\t\t\t\t#\t\n",
        )
    with zipfile.ZipFile(nltk_folder / "opinion_lexicon.zip", "w") as archive:
        archive.writestr("opinion_lexicon/positive-words.txt", "; note\n\nfine\n")
        archive.writestr("opinion_lexicon/negative-words.txt", b"na\xefve\n")
    assert list(load_word_list("sentiwordnet", print).weights) == ["good", "well made"]
    assert load_word_list("opinion", print).sides == {"fine": ("+", 1), "naïve": ("-", 1)}


def test_nltk_data_that_cannot_be_fetched(nltk_folder):
    with pytest.raises(SanaError, match=r"nltk\.downloader sentiwordnet"):
        load_word_list("sentiwordnet", print)
