"""Delimited files as people save them."""

import bz2
import gzip
import lzma

import pytest

from sana import ReadOptions, SanaError
from sana.corpus.reading.reader import Reader

ROWS = [
    ("A café, and a fine one", "pos"),
    ("“Dull” and far too long", "neg"),
    ("I would see it again", "pos"),
    ("Not worth the ticket price", "neg"),
    ("Warm and very funny indeed", "pos"),
    ("It never gets going at all", "neg"),
]


def table(delimiter=",", header=("text", "label"), rows=ROWS, end="\n"):
    def cell(value):
        return f'"{value}"' if delimiter in value else value

    lines = [header, *rows] if header else rows
    return "".join(delimiter.join(map(cell, line)) + end for line in lines)


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.csv", labelled=True, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        read.reader = Reader(path, ReadOptions(**options), labelled=labelled)
        return [(row.text, row.label) if labelled else row.text for row in read.reader]

    return read


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "utf-16-be", "cp1252"]
)
def test_encodings_and_line_ends(read, encoding, end):
    assert read(table(end=end).encode(encoding)) == ROWS
    announced = any("--encoding" in notice for notice in read.reader.notices)
    assert announced == (encoding in ("utf-16-be", "cp1252"))


def test_an_accent_late_in_a_long_file_decides_the_encoding(read):
    rows = [ROWS[2], ROWS[3]] * 30_000 + [("café", "pos")]
    assert read(table(rows=rows).encode("cp1252"))[-1] == ("café", "pos")


CODE_PAGES = {
    "cp1251": ["Очень хороший фильм, советую всем", "Скучно и слишком долго"],
    "cp1254": ["Kargo çok hızlı ulaştı, teşekkürler", "Kumaşı kötü çıktı, beğenmedim"],
    "cp1250": ["Świetna książka, gorąco polecam", "Przesyłka dotarła zbyt późno"],
    "gbk": ["这部电影很好，我非常喜欢", "故事太长了，没有意思"],
}


@pytest.mark.parametrize("encoding", CODE_PAGES)
def test_other_code_pages_are_found_and_announced(read, encoding):
    rows = list(zip(CODE_PAGES[encoding], ["pos", "neg"], strict=True)) * 3
    assert read(table(rows=rows).encode(encoding)) == rows
    assert "--encoding" in read.reader.notices[0]
    assert read(table(rows=rows).encode(encoding), encoding=encoding) == rows
    assert read.reader.notices == []


def test_one_bad_line_in_utf8_is_never_passed_in_silence(read):
    bad = b"caf\xe9 time,pos\n"
    with pytest.raises(SanaError, match="line 6002 is not valid utf-8"):
        read(table(rows=ROWS * 1000).encode() + bad)
    with pytest.raises(SanaError, match="line 8 is not valid utf-8"):
        read(table().encode() + bad, encoding="utf-8")
    with pytest.raises(SanaError, match="line 20 is not valid utf-8"):
        read(table(rows=[(text, "pos") for text in CODE_PAGES["cp1251"]] * 9).encode() + bad)
    for damaged in (
        table().encode() + bad,
        table().encode() + bad * 4,
        "text\n好好好好".encode()[:-1],
    ):
        with pytest.raises(SanaError, match=r"line \d is not valid utf-8"):
            read(damaged)


@pytest.mark.parametrize("text", ["Le colis est déjà là", "Очень хорошо", "It’s fine 😀"])
def test_utf8_that_was_encoded_twice_is_named(read, text):
    garbled = text.encode().decode("latin-1")
    assert read(table(rows=[(garbled, "pos")])) == [(garbled, "pos")]
    assert "encoded twice" in read.reader.notices[0]
    read(table(rows=[(text, "pos"), ("a stray \x96 control", "neg")]))
    assert read.reader.notices == []


def test_a_stray_nul_or_a_charset_in_a_text_decides_nothing(read):
    assert read("text,label\na\0b,pos\n") == [("a b", "pos")]
    assert read("text,label\n~{ab~} <meta charset=koi8-r>,pos\n")[0][0].startswith("~{ab~}")


@pytest.mark.parametrize("name", ["data.csv", "data.tsv", "data.txt", "data"])
@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize(
    "header",
    [("text", "label"), ("REVIEW", "Sentiment"), (" sentence", "class "), ("v2", "v1"), None],
)
def test_delimiters_extensions_and_headers(read, name, delimiter, header):
    assert read(table(delimiter, header), name) == ROWS


@pytest.mark.parametrize(
    "above", ["Reviews, March\n\n", "Reviews,\n,\n", "sep=,\n", "\n\n", "Exported,2024-03-01\n"]
)
def test_titles_above_the_header(read, above):
    assert read(above + table()) == ROWS


def test_a_table_pasted_from_markdown(read):
    assert read(f"```csv\n{table()}```\n") == ROWS


def test_a_markdown_table(read):
    lines = [("text", "label"), ("---", ":---:"), *ROWS]
    assert read("".join(f"|{text}|{label}|\n" for text, label in lines), "data.md") == ROWS


QUESTIONS = ("How was it?", "What do you think of the film, in your own words.")
SURVEYS = {
    "Qualtrics": [
        ("StartDate", "Q7", "Q8"),
        ("Start Date", *QUESTIONS),
        ("{'ImportId': 'a'}",) * 3,
    ],
    "SurveyMonkey": [("Start Date", *QUESTIONS), ("", "Response", "Open-Ended Response")],
    "Google Forms": [("Timestamp", *QUESTIONS)],
}
ANSWERS = [(f"2024/05/0{day} 9:30:00 AM", y, text) for day, (text, y) in enumerate(ROWS, 1)]


@pytest.mark.parametrize("columns", [("3", "2"), QUESTIONS[::-1]])
@pytest.mark.parametrize("tool", SURVEYS)
def test_a_survey_is_read_without_its_header_rows(read, tool, columns):
    content = table(header=None, rows=SURVEYS[tool] + ANSWERS)
    assert read(content, text_column=columns[0], label_column=columns[1]) == ROWS


def test_a_second_header_row_of_no_known_tool_asks_for_a_flag(read):
    content = table(header=("sent", "label", "text"), rows=[("Date", *QUESTIONS), *ANSWERS])
    with pytest.raises(SanaError, match="give --header-rows 2 or --header-rows 1"):
        read(content)
    assert read(content, header_rows=2) == ROWS
    assert read(content, header_rows=1) == [QUESTIONS[::-1], *ROWS]


def test_blank_rows_and_a_repeated_header(read):
    assert read(table().replace("\n", "\n\n,\n") + table()) == ROWS + ROWS


def test_a_label_that_is_also_a_column_name_does_not_eat_the_first_row(read):
    rows = [("Where is it", "question"), ("It is here", "answer"), ("Who is it", "question")]
    assert read(table(header=None, rows=rows)) == rows


def test_a_first_row_with_a_rare_label_is_data(read):
    rows = [("Somewhere in between", "mixed"), *ROWS]
    assert read(table(header=None, rows=rows)) == rows


def test_an_unclear_first_row_asks_for_a_flag(read):
    content = "alpha,beta\ngood,pos\nbad,neg\nfine,pos\npoor,neg\n"
    with pytest.raises(SanaError, match="--header or --no-header"):
        read(content)
    assert len(read(content, header=True)) == 4
    assert len(read(content, header=False, text_column="1")) == 5


def test_unclear_columns_are_listed(read):
    content = table(header=("review", "comment", "label"), rows=[(t, t[::-1], y) for t, y in ROWS])
    with pytest.raises(SanaError, match=r'"review", "comment", "label".*--text-column'):
        read(content)
    assert read(content, text_column="Review") == ROWS
    with pytest.raises(SanaError, match='no column "body"'):
        read(content, text_column="body")


def test_a_pandas_index_is_neither_text_nor_label(read):
    rows = [(str(index), *row) for index, row in enumerate(ROWS)]
    assert read(table(header=("", "review_text", "y"), rows=rows)) == ROWS


def test_quoted_commas_newlines_and_long_cells(read):
    long = "word " * 40_000
    rows = read(f'text,label\n"one, two\n\nthree ""four""",a\n"{long}",b\nlast,a\n')
    assert rows == [('one, two\n\nthree "four"', "a"), (long, "b"), ("last", "a")]
    assert [row.line for row in read.reader] == [2, 5, 6]


@pytest.mark.parametrize(
    "texts",
    [
        ['"opens only', "plain"],
        ['a 5" disk', "plain"],
        ['"Quoted" at the start', "plain"],
        ['"opens here', 'and closes here"'],
        ['"Whole"', 'a "part"', 'another "part"'],
        ['"', '"'],
    ],
)
@pytest.mark.parametrize("label_first", [False, True])
def test_stray_quotes_in_tsv_neither_merge_nor_split(read, texts, label_first):
    rows = [*ROWS[:3], *((text, "neg") for text in texts), *ROWS[3:]]
    order = -1 if label_first else 1
    lines = [("text", "label")[::order], *(row[::order] for row in rows)]
    assert read("".join("\t".join(line) + "\n" for line in lines), "data.tsv") == rows


def test_a_quoted_tsv_cell_may_hold_a_tab_and_a_newline(read):
    assert read(table("\t") + '"a\tb\nc"\tpos\n', "data.tsv") == [*ROWS, ("a\tb\nc", "pos")]


def test_backslash_escapes_and_padded_quotes(read):
    rows = read('label, text\npos, "good, really"\nneg,"a \\"bad\\", sad one"\n')
    assert rows == [("good, really", "pos"), ('a "bad", sad one', "neg")]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("good, really,pos\n", "line 8 has 3 cells"),
        ('"never, closed,pos\n', "line 8: a quoted cell"),
    ],
)
def test_a_broken_row_is_named(read, line, message):
    with pytest.raises(SanaError, match=message):
        read(table() + line + "fine,pos\n")


def test_labels_are_kept_as_typed(read):
    labels = ["NA", "None", "007", "7", "very good", "正面", "null", "nan"]
    assert [label for _, label in read(table(rows=[("some text", y) for y in labels]))] == labels


def test_blanks_are_listed_by_line_and_numbers_are_text(read):
    assert read("text,label\n ,a\n42,b\nword,\n1.50,a\nshort\n") == [("42", "b"), ("1.50", "a")]
    assert read.reader.skipped == [
        {"line": 2, "reason": "blank text"},
        {"line": 4, "reason": "blank label"},
        {"line": 6, "reason": "blank label"},
    ]


@pytest.mark.parametrize("name", ["texts.txt", "texts"])
def test_plain_lines_keep_their_commas_quotes_and_blanks(read, name):
    lines = ["Well, good", "", '"Bad", he said', "Well, fine", "Well, no"]
    assert read("\n".join(lines) + "\n", name, labelled=False) == lines


def test_unlabelled_tables_keep_blank_cells(read):
    assert read("id,text\n007,good\n8,\n9,bad\n", labelled=False) == ["good", "", "bad"]
    assert [row.id for row in read.reader] == ["007", "8", "9"]
    assert read('text\ngood, yes\n\n""\nbad\n', labelled=False) == ["good, yes", "", "", "bad"]


def test_compression_is_found_by_content(read):
    assert read(gzip.compress(table().encode()), "data") == ROWS
    assert read(lzma.compress(table().encode()), "data") == ROWS
    for level in range(1, 10):
        assert read(bz2.compress(table().encode(), level), "data") == ROWS
    with pytest.raises(SanaError, match="cut short"):
        read(gzip.compress(table().encode())[:-12])


def test_limits(read, monkeypatch):
    with pytest.raises(SanaError, match="line 2: the row is over the limit"):
        read("text,label\n" + "x" * 10_000_001)
    monkeypatch.setattr("sana.corpus.reading.limits._ALWAYS_ALLOWED_BYTES", 1 << 20)
    with pytest.raises(SanaError, match="unpacks to over"):
        read(gzip.compress(b"some text,label\n" * 200_000))
    with pytest.raises(SanaError, match="not a text file"):
        read(bytes(range(256)) * 8)
