from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sana import SanaError
from sana.core.settings import resolve_config
from sana.corpus.class_settings import renamed_config, settle_classes
from sana.corpus.lexicons.list_file import read_word_list
from sana.corpus.lexicons.word_list import word_list_of
from sana.corpus.reading.row import Row
from sana.corpus.renaming import Renaming, chained, parse_renames
from sana.training.checks import checked_classes, class_descriptions

MERGE = {"fees": "billing", "refunds": "billing"}
NAMES = st.sampled_from("abcde")


def settled(inherited, own=(), classes=(), renames=MERGE):
    config, own = (resolve_config(overrides=s) for s in (inherited | dict(own), dict(own)))
    return settle_classes(config, own, dict(classes), renames, inherited.get("data.renamed", {}))


def test_labels_and_votes_take_the_new_name_in_any_spelling():
    row = Row(1, "text", ("FEES", "legal", "refunds"), votes={"llm": ("Billing",), "rule": ""})
    renamed = Renaming(MERGE).row(row)
    assert renamed.label == ("billing", "legal")
    assert renamed.votes == {"llm": ("billing",), "rule": ""}


@given(st.lists(st.dictionaries(NAMES, NAMES, max_size=2), max_size=4))
def test_one_table_takes_every_versions_classes_to_the_last_ones(steps):
    table, versions = {}, [list("abc")]
    for step in (step for step in steps if step.keys() <= set(versions[-1])):
        try:
            table = chained(table, step)
        except SanaError:
            continue
        versions.append([step.get(name, name) for name in versions[-1]])
    for names in versions:
        assert [Renaming(table).name(name) for name in names] == versions[-1]


def test_renames_chain_and_can_be_repeated_or_undone():
    assert chained({"a": "b"}, {"b": "c"}) == {"a": "c", "b": "c"}
    assert chained({"a": "c", "b": "c"}, {"b": "c"}) == {"a": "c", "b": "c"}
    assert chained({"a": "b"}, {"b": "a"}) == {"b": "a"}
    assert Renaming(chained({}, {"spam": "Spam"})).name("SPAM") == "Spam"


@pytest.mark.parametrize(
    ("earlier", "later", "cause"),
    [
        ({}, ["a=b", "b=a"], "could mean either class"),
        ({}, ["a=b", "b=c"], "could mean either class"),
        ({}, ["a=b", "a=c"], "renamed to both"),
        ({}, ["a=b", "A=c"], "renamed to both"),
        ({}, ["a=b,c=d"], "not OLD=NEW"),
        ({}, ["a="], "not OLD=NEW"),
        ({"a": "b"}, ["a=c"], 'rename "b" instead'),
        ({"a": "b"}, ["c=a"], '"a" is a former name of "b"'),
    ],
)
def test_a_name_with_two_meanings_is_refused(earlier, later, cause):
    with pytest.raises(SanaError, match=cause):
        chained(earlier, parse_renames(later))


def test_every_setting_that_names_a_class_is_carried_over():
    inherited = {
        "data.classes": ["fees", "refunds", "legal", "other"],
        "data.descriptions": {"fees": "Charges", "refunds": "Money back", "legal": "Law"},
        "data.class_shares": {"fees": 0.25, "refunds": 0.125},
        "training.class_weights": {"Fees": 3.0, "refunds": 2.0},
        "export.thresholds": {"fees": 0.2, "refunds": 0.3},
        "export.recall": {"legal": 0.9},
    }
    config, _ = settled(inherited, renames=MERGE | {"legal": "law", "other": "rest"})
    assert (config.data.classes, config.data.other_class) == (["billing", "law", "rest"], "rest")
    assert config.data.descriptions == {"billing": "Charges; Money back", "law": "Law"}
    assert config.data.class_shares == {"billing": 0.375}
    assert config.training.class_weights == {"billing": 3.0}
    assert (config.export.thresholds, config.export.recall) == ({"billing": 0.2}, {"law": 0.9})
    assert renamed_config(config) == config


def test_a_repeated_command_replaces_what_it_inherits():
    inherited = {"data.renamed": MERGE, "data.class_shares": {"billing": 0.375}}
    inherited["data.descriptions"] = {"billing": "Charges", "legal": "Law"}
    own = {"data.class_shares.fees": 0.25, "data.class_shares.refunds": 0.125}
    config, _ = settled(inherited, own, {"fees": "Bills", "legal": ""})
    assert config.data.class_shares == {"billing": 0.375}
    assert config.data.descriptions == {"billing": "Bills", "legal": "Law"}


def test_an_empty_table_frees_the_old_names():
    config, _ = settled({"data.renamed": {"a": "b"}}, {"data.renamed": {}}, renames={"c": "a"})
    assert config.data.renamed == {"c": "a"}


def test_an_unknown_name_and_half_a_share_are_refused():
    inherited = {"data.class_shares": {"fees": 0.25}}
    _, renames = settled(inherited)
    with pytest.raises(SanaError, match=r'"refunds", which is not a class; .* is "refund"'):
        renames.require_known(["fees", "refund"])
    with pytest.raises(SanaError, match='no share for "refunds"'):
        renames.require_whole_shares(["fees", "refunds", "legal"])
    config, renames = settled(inherited, {"data.class_shares.billing": 0.5})
    renames.require_whole_shares(["fees", "refunds", "legal"])
    assert config.data.class_shares == {"billing": 0.5}


def classes_of(entries=(), labels=(), **data):
    config = resolve_config(overrides={f"data.{key}": value for key, value in data.items()})
    return checked_classes(labels, True, word_list_of(dict(entries)), [], config)


def test_a_sign_follows_its_class():
    ties = classes_of({"warm": 1, "dull": -1}, renamed={"positive": "liked"})
    assert ties.class_of_side == {"+": "liked", "-": "negative"}


@pytest.mark.parametrize(
    "given",
    [
        {"descriptions": {"c1": "Charges", "c2": "Parcels"}},
        {"classes": ["c1", "other"], "descriptions": {"c1": "Charges"}},
        {"classes": ["billing", "other"]},
        {"classes": ["c1", "c2", "rest"], "other_class": "rest", "labels": ["c1"]}
        | {"entries": {"c2": ["parcel"]}},
    ],
)
def test_one_meaningful_thing_a_class_is_enough(given):
    assert classes_of(**given).warnings == []


def test_a_class_with_nothing_is_named_and_none_with_anything_is_refused():
    (warning,) = classes_of(classes=["c1", "c2", "other"], descriptions={"c1": "Charges"}).warnings
    assert warning.startswith('Nothing explains "c2":')
    with pytest.raises(SanaError, match=r'Nothing can be learned.*"c1", "c2":'):
        classes_of(classes=["c1", "c2", "other"])


def test_a_list_describes_its_classes_unless_the_settings_do(tmp_path):
    (path := tmp_path / "a.csv").write_text(
        "word,category,description\nfee,c1,Charges\nbill,c1,\nbox,c2,Parcels\n,c3,Logins\n"
    )
    word_list = read_word_list(path, print)
    config = resolve_config(overrides={"data.descriptions": {"C1": "Fees", "c2": "Post"}})
    ties = checked_classes([], True, word_list, [], config)
    assert (ties.classes, ties.warnings) == (["c1", "c2", "c3"], [])
    described = {"c1": "Fees", "c2": "Post", "c3": "Logins"}
    assert class_descriptions(config, word_list, ties) == described
    # With --from, the settings hold the earlier list's descriptions, which an edit replaces.
    earlier = replace(word_list, descriptions={"c2": "Post"})
    assert class_descriptions(config, word_list, ties, earlier) == described | {"c2": "Parcels"}
