"""A session from no classes to a published model, without a server. The tests share one."""

import shlex
from types import SimpleNamespace

import numpy as np
import pytest
from benches import published, tiny_settings, wait_for, write_texts

import sana
from sana.core.errors import SanaError
from sana.workbench.errors import ConflictError
from sana.workbench.session import open_session
from support import CUES, wait_until
from support import sana as command


def entry(phrase, name=None, **fields):
    return {"kind": "set_entry", "phrase": phrase, "class": name} | fields


def label(ids, name, **fields):
    return {"kind": "label", "ids": ids, "labels": [name]} | fields


def every_text(session, **search):
    found = session.texts({"limit": 200} | search)
    assert found["total"] == len(found["texts"])
    return {card["id"]: card for card in found["texts"]}


def answers(session):
    return {text: card["answer"] for text, card in every_text(session).items()}


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    folder = tmp_path_factory.mktemp("session")
    data, run = folder / "texts.csv", folder / "my run"
    truth = write_texts(data)
    with open_session(data, run, settings=tiny_settings(folder)) as session:
        wait_until(lambda: session.state()["sample"] == len(truth))
        blank = {
            "state": session.state(),
            "by word": session.texts({"q": "superb"}),
            "by meaning": session.texts({"like": 7}),
            "suggestions": session.suggestions({}),
        }
        for name, cues in CUES.items():
            session.edit({"kind": "add_class", "name": name})
            for cue in cues[:2]:
                session.edit(entry(cue, name))
        for text in range(6):
            session.edit(label([text], truth[text]))
        start = session.state()["revision"]
        yield SimpleNamespace(**locals())


@pytest.fixture
def session(bench):
    bench.session.edit({"kind": "return", "revision": bench.start})
    wait_for(bench.session.state)
    return bench.session


def test_with_no_classes_it_searches_and_says_what_is_missing(bench):
    blank = bench.blank
    assert blank["state"]["model"]["status"] == "waiting"
    assert "two classes" in blank["state"]["model"]["message"]
    assert blank["by word"]["total"]
    assert blank["by word"]["answers_for"] is None
    assert all("superb" in card["text"] for card in blank["by word"]["texts"])
    assert blank["by meaning"]["texts"][0]["id"] == 7
    assert "no model" in blank["suggestions"]["words"]["empty"]


def test_an_edits_effect_is_the_difference_between_the_settled_answers(session, bench):
    wait_for(session.state, "ready")
    before = answers(session)
    made = session.edit(entry("film", "neg", always=True))
    assert made["state"]["model"]["status"] != "ready"
    effect = wait_for(session.state, "ready")["effect"]
    after = every_text(session)
    flipped = {text for text in before if before[text] != after[text]["answer"]}
    assert effect["flipped"] == len(flipped) > 10
    assert every_text(session, only="changed").keys() == flipped
    assert all(after[text]["was"] == before[text] for text in flipped)
    broke = {text for text in flipped if text < 6 and before[text] == [bench.truth[text]]}
    assert every_text(session, only="broke").keys() == broke != set()
    assert broke <= every_text(session, only="disagree").keys()
    holders = every_text(session, entry="film")
    assert {card["rule"] for card in holders.values()} == {"film"}
    assert session.history({})["edits"][0]["effect"] == effect


def test_an_entry_shows_its_matches_precision_and_flips_before_it_is_added(session, bench):
    revision, texts = session.state()["revision"], every_text(session)
    holders = {text for text, card in texts.items() if "plot" in card["text"].split()}
    found = session.matches({"phrase": "PLOT", "class": "pos"})
    labels = [bench.truth[text] for text in holders if text < 6]
    assert (found["matches"], found["labelled"]) == (len(holders), len(labels))
    assert found["precision"] == labels.count("pos") / len(labels)
    card = found["texts"][0]
    assert {word for span in card["spans"] for word in card["text"][slice(*span)].split()} == {
        "plot"
    }
    assert session.matches({"phrase": "/pl.t/"})["matches"] == len(holders)
    with pytest.raises(SanaError, match="no valid expression"):
        session.matches({"phrase": "/pl(t/"})

    preview = session.preview(entry("plot", "pos", always=True))
    assert preview["flipped"] >= len(preview["texts"]) > 0
    assert any(card["id"] in holders and card["was"] == ["neg"] for card in preview["texts"])
    assert session.preview({"kind": "remove_entry", "phrase": "good"})["revision"] == revision
    assert session.preview({"kind": "rename_class", "name": "pos", "to": "Pos."})["flipped"] == 0
    assert session.state()["revision"] == revision


def test_the_list_shows_each_entrys_matches_and_trust(session):
    wait_for(session.state, "ready")
    entries = session.entries({})["entries"]
    assert [found["phrase"] for found in entries] == ["awful", "bad", "great", "good"]
    for found in entries:
        assert found["matches"] == session.texts({"q": found["phrase"]})["total"]
        assert 0 <= found["trust"] <= 1


def test_striking_a_word_is_retyping_without_it_and_ignoring_it(session):
    wait_for(session.state, "ready")
    text = "the film was good and so"
    whole = session.what_if({"text": text})["text"]
    struck = session.what_if({"text": text, "struck": [[13, 17]], "toward": "pos"})["text"]
    retyped = session.what_if({"text": "the film was and so"})["text"]
    assert struck["probabilities"] == retyped["probabilities"] != whole["probabilities"]
    assert [text[word["start"] : word["end"]] for word in struck["words"]][-2:] == ["and", "so"]
    assert whole["words"][3]["entry"] == "good"

    session.edit(entry("scene", ignored=True))
    wait_for(session.state)
    for card in every_text(session, q="scene").values():
        for word in card["words"]:
            is_scene = card["text"][word["start"] : word["end"]] == "scene"
            assert word["ignored"] == is_scene
            assert not (is_scene and word["evidence"])
        assert any(word["evidence"] for word in card["words"])


def test_a_whole_search_is_labelled_in_one_step_and_keeps_earlier_labels(session):
    search, before = {"q": "film"}, every_text(session, only="labelled")
    found = every_text(session, **search)
    edit = {"kind": "label_search", "search": search, "labels": ["neg"], "expect": len(found)}
    with pytest.raises(ConflictError, match="now finds"):
        session.edit(edit | {"expect": len(found) - 1})
    session.edit(edit)
    for text, card in every_text(session, **search).items():
        assert card["labels"] == (before[text]["labels"] if text in before else ["neg"])
    session.edit({"kind": "undo"})
    assert every_text(session, only="labelled").keys() == before.keys()


def test_quality_comes_from_drawn_texts_alone_and_never_from_a_learned_label(session):
    assert session.quality()["now"] is None
    drawn = [item["text"]["id"] for item in session.random({"limit": 60})["items"]]
    # No model that has not learned these labels can be much better than chance on them.
    for name, ids in {"pos": drawn[::2], "neg": drawn[1::2]}.items():
        session.edit(label(ids, name, drawn=True))
    revision = wait_for(session.state, "ready")["revision"]
    quality = session.quality()
    assert (quality["drawn"], quality["answers_for"]) == (60, revision)
    assert quality["now"]["low"] < quality["now"]["value"] < min(quality["now"]["high"], 0.7)
    assert quality["curve"][-1]["value"] == quality["now"]["value"]
    assert not {item["text"]["id"] for item in session.random({})["items"]} & set(drawn)
    session.edit({"kind": "return", "revision": revision - 2})
    assert session.quality()["now"] is None


def test_suggestions_have_reasons_and_leave_their_queue_when_taken(session, bench):
    for name in CUES:
        session.edit(label([n for n in range(120) if bench.truth[n] == name], name))
    wrong = next(n for n in every_text(session, q="good") if n < 120)
    session.edit(label([wrong], "neg"))
    wait_for(session.state)
    found = session.suggestions({})
    assert all(
        item["reason"] for name in ("texts", "labels", "words") for item in found[name]["items"]
    )
    assert all(item["text"]["labels"] is None for item in found["texts"]["items"])
    doubts = {item["text"]["id"]: item["suggested"] for item in found["labels"]["items"]}
    assert doubts[wrong] == ["pos"]
    words = {item["phrase"]: item for item in found["words"]["items"]}
    assert (words["superb"]["class"], words["dull"]["class"]) == ("pos", "neg")

    session.edit(words["superb"]["edit"])
    session.edit(label([wrong], "neg"))
    for _ in ("at once", "after the fit"):
        found = session.suggestions({})
        assert "superb" not in [item["phrase"] for item in found["words"]["items"]]
        assert wrong not in [item["text"]["id"] for item in found["labels"]["items"]]
        wait_for(session.state)


def test_what_is_published_answers_as_the_page_did_and_the_export_gives_it_again(
    session, bench, tmp_path
):
    session.edit({"kind": "describe_class", "name": "pos", "description": 'a "good" story'})
    session.edit(entry("very ... superb", "pos", always=True))
    session.edit(entry("scene", ignored=True))
    for item in session.random({"limit": 30})["items"]:
        session.edit(label([item["text"]["id"]], bench.truth[item["text"]["id"]], drawn=True))
    session.edit({"kind": "rename_class", "name": "neg", "to": "bad, or so-so"})
    wait_for(session.state, "ready")
    cards = list(every_text(session).values())
    session.publish({})
    with pytest.raises(ConflictError, match="being published"):
        session.publish({})
    outcome = published(session.state)
    assert (outcome["status"], outcome["version"]) == ("published", 1), outcome
    assert session.history({})["edits"][0]["published"] == 1

    predictions = sana.load(bench.run).predict([card["text"] for card in cards])
    for card, served in zip(cards, predictions, strict=True):
        assert card["answer"] == [served.label]
        assert (card["rule"], card["unfamiliar"]) == (served.rule, served.unfamiliar)
        pushes = [word.contribution for word in served.evidence]
        np.testing.assert_allclose([word["evidence"] for word in card["words"]], pushes, atol=0.02)

    words = shlex.split(session.export()["command"])
    words[words.index("--out") + 1] = tmp_path / "again"
    command(*words[1:])
    again = sana.load(tmp_path / "again").predict([card["text"] for card in cards])
    for ours, theirs in zip(predictions, again, strict=True):  # It encoded in other batches.
        assert ours.logits == pytest.approx(theirs.logits, abs=1e-3)
