import contextlib
import csv
import io
import json
import random

import openpyxl
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from sana import Classifier, ReadOptions, SanaError
from sana.corpus.lexicons import list_file
from sana.corpus.lexicons.glossary_file import load_glossary
from sana.corpus.lexicons.list_file import ListSource, read_word_list
from sana.corpus.lexicons.word_list import WordList, word_list_of

PETS = {"cat": ["purr", "litter box", "meow"], "dog": ["bark", "leash"]}
PAIRS = [(word, name) for name, words in PETS.items() for word in words]


def lines(template, header=""):
    rows = (template.format(w=word, c=name, n=n) for n, (word, name) in enumerate(PAIRS))
    return header + "\n" * bool(header) + "\n".join(rows) + "\n"


def ticks(header, yes, no):
    rows = (f"{w},{yes if c == 'cat' else no},{yes if c == 'dog' else no}" for w, c in PAIRS)
    return "\n".join([header, *rows])


FORMS = {
    "word first": lines("{w},{c}"),
    "category first": lines("{c},{w}"),
    "category first, named": lines("{c};{w}", "Category;Word"),
    "other names": lines("{w}\t{c}", "seed_word\tClass name"),
    "German names": lines("{w};{c}", "Begriff;Kategorie"),
    "an unknown name": lines("{w},{c}", "sound,label"),
    "titles": lines("{w},{c}", "sep=,\nPet words, 2nd draft\n,\nKeywords,\nword,category"),
    "blank rows": lines("{w},{c}\n,"),
    "a blank column": lines(";{w};{c}", ";word;category"),
    "pandas' index": lines("{n},{w},{c}", ",word,category"),
    "many columns": lines("K{n}\tn\t{c}\tyes\t{w}\tcore", "id\tpos\ttopic\tseen\tlemma\tlevel"),
    "notes over lines": lines('{w},{c},"one\ntwo"', "word,category,note"),
    "long": lines("{w}\t{c}\t1\n{w}\tfish\t0\nthe\t{c}\t0"),
    "long, with blanks": lines("{w},{c},x\n{w},fish,", "word,category,flag"),
    "fenced": "```json\n" + json.dumps(PETS) + "\n```\n",
    "long, named": lines("{w},{c},TRUE\n{w},fish,FALSE", "word,emotion,holds"),
    "wide": ticks("word,cat,dog", 1, 0) + "\nthe,0,0",
    "wide, ticked": ticks("DicTerm,cat,dog", "X", ""),
    "wide, from pandas": ticks(",cat,dog", 1.0, 0.0),
    "a row for each": 'category,keywords\ncat,"purr, litter box, meow"\ndog,bark,leash\n',
    "merged cells": "category,word\ncat,purr\n,litter box\n,meow\ndog,bark\n,leash\n",
    "JSON": json.dumps(PETS, indent=1),
    "JSON, wrapped": json.dumps({"name": "Pets", "categories": PETS}),
    "JSON by word": json.dumps(dict(PAIRS)),
    "JSON lists by word": json.dumps({word: [name] for word, name in PAIRS}),
    "JSON weights": json.dumps({name: dict.fromkeys(words, 1) for name, words in PETS.items()}),
    "JSON pairs": json.dumps(PAIRS),
    "JSON records": json.dumps([{"label": name, "terms": words} for name, words in PETS.items()]),
    "JSON Lines": lines('{{"word": "{w}", "category": "{c}"}}'),
    "YAML": "# Pets\n---\n" + yaml.safe_dump(PETS),
    "YAML inline": "cat: [purr, litter box, meow]\ndog: bark, leash\n",
    "a heading twice": "cat:\n- purr\ndog:\n- bark\n- leash\ncat:\n- litter box\n- meow\n",
    "YAML nested": yaml.safe_dump({name: {"words": words} for name, words in PETS.items()}),
    "WordStat": "cat\n\tpurr (1)\n\tlitter_box (1)\n\tcalls\n\t\tmeow (1)\n"
    "dog\n\tbark (1)\n\tleash (1)",
    "indented": "cat:\n  purr\n  litter box\n  meow\n\ndog:\n  bark\n  leash\n",
    "Markdown headings": "Sure:\n## cat\n- purr\n- litter box\n- meow\n## dog\n- bark\n- leash",
    "numbered": "**cat:**\n1. purr\n2. litter box\n3. meow\n\n**dog:**\n1. bark\n2. leash\n",
    "a Markdown table": lines("| {w} | {c} |", "| Word | Category |\n|---|:---:|"),
    "parts of speech": lines("{w}|NN\t{c}"),
    "parts of speech, in brackets": lines("{w} (noun),{c}"),
    "WordNet senses": lines("{w}#n#1,{c}", "word,category"),
    "a yes or no that is no weight": lines("{w},{c},no", "word,category,slang") + "meow,cat,yes",
    "wide, ticked by name": ticks("Entry,cat,dog", "cat", "").replace(",,cat", ",,dog"),
    "wide, by year": ticks("Word,cat,dog", 2011, 0) + "\nhiss,-2020,0",
    "a total": lines("{w},{c},1", "word,category,weight") + "Total,,5",
    "spellings": "word,category\n**purr**,cat\nlitter box,_cat_\nmeow,**cat**\nbark,dog\nleash,dog",
    "SentiWS's tags": lines("{w}|VVINF\t{c}"),
    "LIWC": "%\n01\tcat (Cats)\n2\tdog\n%\npurr\t1\nlitter box\t01\nmeow 1\nbark\t2\t\nleash\t2\n",
    "spaCy": '{"label": "cat", "pattern": [{"LOWER": {"IN": ["purr", "meow"]}}]}\n'
    '{"label": "cat", "pattern": [{"lower": "litter"}, {"IS_PUNCT": true, "OP": "?"}, '
    '{"TEXT": "box"}], "id": "a"}\n'
    '{"label": "dog", "pattern": "bark"}\n{"label": "dog", "pattern": [{"LEMMA": "leash"}]}\n',
}


@pytest.fixture
def read(tmp_path):
    def read(content, classes=(), name="list", **options):
        path, read.notices = tmp_path / name, []
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        source = ListSource(str(path), ReadOptions(**options), classes)
        return read_word_list(source, read.notices.append)

    return read


def workbook(**sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(stream)
    return stream.getvalue()


@pytest.mark.parametrize("classes", [[], ["Cat", "dog", "fish"]])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_list(read, form, classes):
    assert read(FORMS[form], classes) == word_list_of(PETS)


@pytest.mark.parametrize(
    "content",
    [
        "cat,dog\npurr,bark\nmeow,leash\n",
        "cat,dog\npurr,bark\nmeow,\n,leash\n",
        "[cat]\npurr\nmeow\n\n[dog]\nbark\nleash\n",
        "Cat:\npurr\nmeow\n**Dog**\nbark\nleash\n",
        "purr,verb,cat\nmeow,noun,cat\nbark,verb,dog\nleash,noun,dog\n",
        "cat,purr,meow\ndog,bark,leash\ndog,bark,leash\n",
    ],
)
def test_classes_settle_a_table_without_known_names(read, content):
    wanted = word_list_of({"cat": ["purr", "meow"], "dog": ["bark", "leash"]})
    assert read(content, ["cat", "dog"]) == wanted


def test_a_full_grid_that_names_no_class_is_announced_or_refused(read):
    content = "cat,dog\npurr,bark\nmeow,leash\n"
    assert len(read(content, ["yes", "no"]).weights) == 6
    assert "every cell for an entry" in read.notices[0]
    with pytest.raises(SanaError, match=r'line 1 \("cat", "dog"\) could be .* --classes'):
        read(content)


def test_whole_numbers_are_class_ids_or_weights(read):
    body, ids = "a,0\nb,0\nc,1\nd,2\n", {"0": 2, "1": 1, "2": 1}
    assert read("word,label\n" + body).categories() == ids
    assert read("word,weight\n" + body, "012").weights == {"c": 0.5, "d": 1}
    assert read(body, "012").categories() == ids
    assert "as class ids" in read.notices[0]
    assert read(body, ["spam", "ham"]).weights == {"c": 0.5, "d": 1}
    assert "as weights" in read.notices[0]
    with pytest.raises(SanaError, match="weights or class ids"):
        read(body)


@pytest.mark.parametrize(
    "content",
    [
        "ngram,weight\ngood,1\nno,-2\n",
        "n-gram,coef\ngood,1\nno,−2\n",
        "ord,vikt\ngood,1\nno,-2\n",
        "word,sentiment\ngood,1\nno,-2\n",
        "id,word,count,score\n1,good,7,1\n2,no,9,-2\n",
        '{"good": 1, "no": -2}',
        "good: 1\nno: -2\n",
        "- good: 1\n- no: -2\n",
    ],
)
def test_weights_under_any_header(read, content):
    assert read(content).sides == {"good": ("+", 0.5), "no": ("-", 1)}


@pytest.mark.parametrize(
    "content",
    [
        "a,x,1\na,y,1\nb,x,1\nb,y,0\nc,x,0\n",
        "word,category\na,x|y\nb,x\na,y\n",
        "word,x,y\na,1,1\nb,1,0\nc,0,0\n",
        "%\n1 x\n2 y\n%\na\t1\t2\nb\t1\n",
    ],
)
def test_an_entry_may_have_several_categories(read, content):
    found = read(content, "xy")
    assert (list(found.weights), found.categories()) == (["a", "b"], {"x": 2, "y": 1})
    assert WordList.from_json(json.loads(json.dumps(vars(found)))) == found


@pytest.mark.parametrize(
    ("content", "columns", "sides"),
    [
        ("word,mean,spread\na,1,0.5\nb,-0.5,0.2\n", "word,mean", {"a": ("+", 1), "b": ("-", 0.5)}),
        ("word,weight,type\na,1,t\nb,-1,t\n", "Word, Weight", {"a": ("+", 1), "b": ("-", 1)}),
        ("word,uses,x,y\na,7,1,0\nb,9,0,1\n", "1,3,4", {"a": ("x", 1), "b": ("y", 1)}),
        ("word,gloss,field\na,one,p\nb,two,q\n", "word,field", {"a": ("p", 1), "b": ("q", 1)}),
        ("word,class,on,seen\na,x,1,0\na,y,0,1\n", "word,class,on", {"a": ("x", 1)}),
    ],
)
def test_unclear_columns_are_refused_until_the_flag_names_them(read, content, columns, sides):
    with pytest.raises(SanaError, match="--lexicon-column"):
        read(content)
    assert read(content, lexicon_column=columns).sides == sides


def test_statistics_beside_the_classes_are_named_and_unmarked_words_are_counted(read):
    rows = ["word,share,cat,dog", "purr,0.1,1,0", "bark,0.2,0,1", "the,0.7,0,0", "zax,0,0,0"]
    found = read("\n".join([*rows, "of,0.3,0,0", "to,0.2,0,0"]), PETS)
    assert found == word_list_of({"cat": ["purr"], "dog": ["bark"]})
    assert 'and not "share"' in read.notices[0]
    assert "left out 4 words" in read.notices[1]


@pytest.mark.parametrize(
    ("header", "classes"),
    [("word,category\n", []), ("word,label\n", ["3.1", "3.2"]), ("", ["3.1", "3.2"])],
)
def test_decimal_codes_are_categories_where_the_header_or_the_classes_say_so(read, header, classes):
    assert read(f"{header}a,3.1\nb,3.2\nc,3.1\n", classes).categories() == {"3.1": 2, "3.2": 1}


@pytest.mark.parametrize("content", ["1. purr\n2) litter box\n", "* purr\n* litter box\n"])
def test_bullets_and_numbers_are_no_part_of_an_entry(read, content):
    assert read(content) == word_list_of({"purr": 1, "litter box": 1})


def test_a_column_of_positive_scores_is_not_taken_for_parts_of_speech(read):
    assert read("word,pos\ncalm,n\ngrim,n\ngo,v\n").weights == {"calm": 1, "grim": 1, "go": 1}
    assert read("word,pos,neg\ncalm,1,0\ngrim,0,1\n").categories() == {"neg": 1, "pos": 1}


@pytest.mark.parametrize("first", ["# cat", "#cat", "cat*"])
def test_a_comment_or_an_entry_that_names_a_class_is_no_heading(read, first):
    assert read(f"{first}\npurr\nmeow\n", PETS).categories() == {}


def test_mpqa_clues(read):
    clue = "type=weaksubj len=1 word1={} pos1=adj stemmed1=n priorpolarity={}\n"
    found = read(clue.format("calm", "positive") + clue.format("grim", "negative"))
    assert found == word_list_of({"positive": ["calm"], "negative": ["grim"]})


def test_entries_that_only_resemble_tagged_or_indented_ones_stay_whole(read):
    entries = ["AC/DC", "C#", "issue#1", "snake_case", "and/or"]
    assert list(read("\n ".join(entries)).weights) == entries


def test_a_category_in_merged_cells(read):
    book = openpyxl.Workbook()
    for row in [("word", "category"), *PAIRS]:
        book.active.append(row)
    book.active.merge_cells("B2:B4")
    book.active.merge_cells("B5:B6")
    book.save(stream := io.BytesIO())
    assert read(stream.getvalue()) == word_list_of(PETS)


@pytest.mark.parametrize("lexicon", [pd.DataFrame(PAIRS), pd.Series(["a", "b"]), ["a", "b"]])
def test_the_estimator_says_what_to_give_for_a_list_in_memory(lexicon):
    with pytest.raises(SanaError, match=rf"is a {type(lexicon).__name__}; .*class: .words"):
        Classifier(lexicon).fit(["purr", "bark"], ["cat", "dog"])


def test_hashtags_and_winks_are_not_comments(read):
    found = read("# Tags\n#my own note\n## More\n#fail,bad\n#win,good\n;),good\nfine,good # why\n")
    assert list(found.weights) == ["#fail", "#win", ";)", "fine"]
    assert 'line 4: read "#fail" as a hashtag' in read.notices[0]
    assert list(read("#one\n#two\n#три\n").weights) == ["#one", "#two", "#три"]


@pytest.mark.parametrize(
    "entries", [["[deleted]", "{x}"], ["subject:", "from:"], ["%", "off"], ["text", "word"]]
)
def test_plain_entries_that_resemble_a_form(read, entries):
    assert list(read("\n".join(entries)).weights) == entries


def test_a_line_that_lacks_its_category_is_announced(read):
    assert read("Pet words\n" + FORMS["word first"]).categories() == {"cat": 3, "dog": 2}
    assert read.notices[-1].endswith("1 line with no category, from line 1.")


def test_yaml_keeps_entries_as_typed(read):
    assert list(read("- no\n- null\n- 007\n- 1.50\n").weights) == ["no", "null", "007", "1.50"]


def test_spacy_tokens_are_joined_as_people_write_them(read):
    pattern = [{"LOWER": "do"}, {"LOWER": "n't"}, {"LOWER": "ever", "OP": "?"}, {"LOWER": "go"}]
    found = read(json.dumps({"label": "x", "pattern": pattern}))
    assert list(found.weights) == ["don't ever go", "don't go"]


def test_sheets(read):
    book = workbook(Old=[["word"], ["hiss"]], New=[["word", "category"], *PAIRS])
    assert read(book, sheet="New") == word_list_of(PETS)
    with pytest.raises(SanaError, match='no sheet "Data"'):
        read(book, sheet="Data")
    # The flag may be the data's.
    assert read(workbook(Only=PAIRS), sheet="Data") == word_list_of(PETS)
    columns = [["cat", "dog"], ["purr", "bark"], ["litter box", "leash"], ["meow"]]
    assert read(workbook(Only=columns), PETS, name="a.xlsx") == word_list_of(PETS)


@pytest.mark.parametrize(
    ("saved", "named"), [("cp1251", "cp1251"), ("utf-8", "cp1251"), ("utf-16-le", "utf-16-le")]
)
def test_the_named_encoding_applies_unless_the_list_is_utf8(read, tmp_path, saved, named):
    assert list(read("кот,cat\n".encode(saved), encoding=named).weights) == ["кот", "cat"]
    source = ListSource(str(tmp_path / "list"), ReadOptions(encoding=named))
    assert load_glossary(source, print) == {("кот", "cat"): 1}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"a": ["b"\n"c"]}', "line 2 is not valid JSON"),
        ('{"a": ["b"], "a": ["c"]}', '"a" two values'),
        ('{"a": 1, "a": 2}', '"a" two values'),
        ('{"a": {"b": {"c": ["d"]}}}', "nested"),
        ("[" * 100_000, "nested"),
        ("a:\n  - b\n - c\n", "line 3 is not valid YAML"),
        ("a: &x [b]\nc: *x\n", "alias"),
        ("a:\n  - #tag\n  - b\n", "#tag for a comment"),
        ('{"label": "a", "pattern": [{"POS": "NOUN"}]}', "item 1: the token .*POS.* is a rule"),
        ("%\n1\ta\n%\nb\t2\n", "line 4: .* numbers of categories"),
        ("%\n1\ta\nb\t1\n", "line 3: .* not a number and a category"),
        ("a,x,1\na,y,n/a\nb,x,0\nb,y,1\nc,y,1\n", 'line 2: the weight "n/a"'),
        ("word,x,y\na,1,0\nb,0,?\nc,0,1\n", 'line 3: the weight "."'),
        ("0,a,x\n1,b,x\n2,c,y\n", "line 1 .* add a header"),
        ("x,y\na,b\nc,d\ne,\n", "line 1 .* --classes"),
        ('{"word": ["a", "b"], "class": ["x", "y"]}', "nested"),
        ("word,class,weight\na,x,1\nb,x,-1\n", '"b" has a negative weight'),
    ],
    ids=lambda value: value[:30],
)
def test_refusals_name_the_cause(read, content, message):
    with pytest.raises(SanaError, match=message):
        read(content)


def test_a_list_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(list_file, "MAX_CHARACTERS", 10)
    with pytest.raises(SanaError, match="limit of 10 characters"):
        read("word\n" * 3)


WORDS = st.from_regex(r"(#[a-c]{2}|[a-cé]{2,4}([ ,;'-][d-f]{1,3})?)\*?", fullmatch=True)


@given(st.dictionaries(WORDS, st.sampled_from(["p", "q", "7"]), min_size=3), st.randoms())
def test_any_table_with_a_header_reads_back(tmp_path_factory, listed, random):
    header = random.sample(["word", "category", "note"], 3)
    path, delimiter = tmp_path_factory.mktemp("list") / "a.csv", random.choice(",;\t|")
    with path.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, header, delimiter=delimiter)
        writer.writeheader()
        writer.writerows({"word": w, "category": c, "note": ""} for w, c in listed.items())
    assert read_word_list(path, lambda _: None).sides == {w: (c, 1) for w, c in listed.items()}


def test_damaged_lists_are_read_or_refused(read):
    chance, forms = random.Random(0), list(FORMS.values())
    scraps = [*',;\t\n"[]{}:-#%*&! 01', "word", "ignore", "1e999", "cat", "[]", "{}", '""', "null"]
    readable = 0
    for _ in range(1500):
        text = chance.choice(forms)
        for _ in range(chance.randint(1, 4)):
            at = chance.randint(0, len(text))
            text = text[:at] + chance.choice(scraps) + text[at + chance.choice([0, 1, 5, 500]) :]
        with contextlib.suppress(SanaError):
            found = read(text, chance.choice([[], ["cat", "dog"], "01"]))
            assert all(entry and 0 < weight <= 1 for entry, weight in found.weights.items()), text
            readable += 1
    assert readable > 500
