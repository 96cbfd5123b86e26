import json

import openpyxl
import pytest

from sana import SanaError
from sana.corpus.class_file import read_classes
from sana.corpus.labels import readable_names

CLASSES = {"billing": "Invoices, fees; order # and café bills", "no": "A refusal", "other": ""}
LINE = CLASSES["billing"]
FILES = {
    "clean.csv": f'class,description\nbilling,"{LINE}"\nno,A refusal\nother,\n',
    "typed.csv": f"Class, Description\nbilling, {LINE}\nno, A refusal\nother\n",
    "excel.csv": f'\ufeffOur classes;\r\n;\r\nLABEL;Definition\r\nbilling;"{LINE}"\r\n;\r\n'
    "no;A refusal\r\nother;\r\n",
    "turned.tsv": f"id\tdescription\tclass name\n1\t{LINE}\tbilling\n2\tA refusal\tno\n3\t\tother",
    "table.md": f"| class | description |\n|---|---|\n| billing | {LINE} |\n| no | A refusal |\n"
    "| other | |\n",
    "mapping.json": json.dumps(CLASSES | {"other": None}),
    "pasted.json": f"```json\n{json.dumps(CLASSES)}\n```\n",
    "records.json": json.dumps(
        {"classes": [{"name": name, "description": line} for name, line in CLASSES.items()]}
    ),
    "mapping.yaml": f'billing: "{LINE}"\nno: >\n  A\n  refusal\nother: null\n',
    "list.yml": f'- billing: "{LINE}"\n- class: no\n  description: A refusal\n- other\n',
    "nested.yaml": f'billing:\n  description: "{LINE}"\nno:\n  description: A refusal\nother:\n',
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_every_form_of_file_gives_the_same_classes(tmp_path, name, encoding):
    (path := tmp_path / name).write_bytes(FILES[name].encode(encoding))
    assert read_classes(path) == read_classes(str(path)) == CLASSES


def test_a_workbook_is_read(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Routing"], [], ["Class", "Description"], *CLASSES.items()]:
        book.active.append(row)
    book.save(tmp_path / "classes.xlsx")
    assert read_classes(tmp_path / "classes.xlsx") == CLASSES


def test_names_need_no_descriptions(tmp_path):
    (lines := tmp_path / "a.txt").write_text("spam\n\nham\n")
    (column := tmp_path / "a.csv").write_text("Class\nspam\nham\n")
    (listed := tmp_path / "a.json").write_text('["spam", "ham"]')
    for given in ("spam, ham", ("spam", "ham"), {"spam": None, "ham": " "}, lines, column, listed):
        assert read_classes(given) == {"spam": "", "ham": ""}
    assert len(read_classes(",".join(f"class number {n}" for n in range(500)))) == 500


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "Klasse;Text\nspam;Werbung\n", "header class,description"),
        ("a.txt", "spam,Adverts\nham,The rest\n", "header class,description"),
        ("a.csv", "class,description\nspam,Ads\nSpam,Scams\n", "line 3.*second description"),
        ("a.csv", "class,description\nspam,Ads\n,Scams\n", "line 3.*has no class"),
        ("a.csv", "label,name,description\n0,spam,Ads\n", "unclear which"),
        ("a.csv", "description,class\nAds, scams,spam\n", "more cells than the header"),
        ("a.csv", f"class,description\nspam,{'ad ' * 700}\n", "over the limit"),
        ("a.json", '{"spam": ["win", "prize"]}', "words to --lexicon"),
        ("a.yaml", "spam: Ads # and scams\nham: a: b\n", "line 2 is not valid YAML"),
        ("a.csv", "", "no classes"),
    ],
)
def test_an_unclear_file_is_refused(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(SanaError, match=cause):
        read_classes(tmp_path / name)


@pytest.mark.parametrize(
    ("given", "cause"),
    [("clases.csv", "not a file"), ('{"a": "b"}', "JSON"), ({"a": ["b"]}, "lexicon"), (3, "int")],
)
def test_other_things_do_not_pass_for_names(given, cause):
    with pytest.raises(SanaError, match=cause):
        read_classes(given)


def test_codes_are_not_readable_names():
    names = ["c1", "7", "LABEL_1", "class A", "cardFee", "cat", "体育", "covid-19"]
    readable = {"cardFee": "card fee", "cat": "cat", "体育": "体育", "covid-19": "covid 19"}
    assert readable_names(names) == readable
    assert (readable_names(["spam"]), readable_names(["tier1", "tier2"])) == ({"spam": "spam"}, {})
