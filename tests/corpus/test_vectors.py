import gzip

import numpy as np
import pytest

from sana import SanaError
from sana.corpus.vectors import load_vectors

VECTORS = {
    "Good": [9, 9],
    "good": [1, 2.5],
    "new york": [3, 4],
    "Café": [5, -6],
    "7": [7, 8],
    "x": [0, 1],
}
EXPECTED = {"good": [1, 2.5], "café": [5, -6], "7": [7, 8]}
TEXT = "".join(f"{token} {a:.1f} {b:.1f}\n" for token, (a, b) in VECTORS.items())
BINARY = b"6 2\n" + b"".join(
    token.encode() + b" " + np.array(vector, "<f4").tobytes() + b"\n"
    for token, vector in VECTORS.items()
)


def load(tmp_path, content):
    (tmp_path / "vectors").write_bytes(content)
    found = load_vectors(tmp_path / "vectors", ["good", "café", "absent"], extra_words=1)
    return {word: vector.tolist() for word, vector in found.items()}


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        f"6 2\n{TEXT}".replace("\n", " \r\n").encode("utf-8-sig"),
        f"6 2\n{TEXT}".encode("utf-16"),
        TEXT.encode("cp1252"),
        BINARY,
        gzip.compress(BINARY),
    ],
    ids=["glove", "vec", "utf-16", "cp1252", "binary", "gzip"],
)
def test_formats(tmp_path, content, caplog):
    caplog.set_level("INFO", "sana")
    assert load(tmp_path, content) == EXPECTED
    assert "covers 2 of 3 training words" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXT.encode()[:-5], "line 6 has 1 numbers"),
        (f"9 2\n{TEXT}".encode(), "line 8: the file is cut short"),
        (BINARY[:-6], "entry 6: the file is cut short"),
        (f"{TEXT}y 1.0 2.0 3.0\n".encode(), "line 7 has 3 numbers"),
        (f"{TEXT}absent nan 1.0\n".encode(), "line 7: the vector"),
        (b"just some words\n", "holds no word vectors"),
        (b"gut 1.0 2.0\n", "no word of the texts"),
    ],
    ids=range(7),
)
def test_damage_is_named(tmp_path, content, message):
    with pytest.raises(SanaError, match=message):
        load(tmp_path, content)
