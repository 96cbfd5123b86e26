"""Multi-label data over a static encoder, from a trained run, with weak labels and a sample."""

import json
from types import SimpleNamespace

import pytest
from benches import published, tiny_settings, wait_for

import sana
from sana.corpus.reading.options import ReadOptions
from sana.workbench.session import open_session
from support import CUES, reviews, run_job, write_csv


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinds")
    rows = [(text, [name, *["plot"] * ("plot" in text)]) for text, name in reviews(60)]
    first, data, run = folder / "first.jsonl", folder / "more.csv", folder / "run"
    first.write_text("\n".join(json.dumps({"text": text, "label": names}) for text, names in rows))
    words = write_csv(folder / "words.csv", [(CUES[n][0], n) for n in CUES], ["word", "category"])
    settings = tiny_settings(folder, model__encoder="static", export__thresholds={"plot": 0.3})
    run_job(first, run, lexicon=words, settings=settings, classes={"plot": "a story"}, force=True)
    write_csv(data, reviews(150, seed=1), ["text", "old rule"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sana.workbench.texts.SAMPLE_TEXTS", 150)
        with open_session(data, run, read=ReadOptions(weak_label_column="old rule")) as session:
            yield SimpleNamespace(
                session=session, run=run, rows=rows, state=wait_for(session.state)
            )


def test_a_run_brings_its_classes_list_settings_and_labels(bench):
    state, session = bench.state, bench.session
    described = {found["name"]: found["description"] for found in state["classes"]}
    assert described == {"neg": "", "plot": "a story", "pos": ""}
    assert (state["multi_label"], state["texts"], state["labelled"]) == (True, 210, 60)
    cards = session.texts({"only": "labelled", "limit": 200})["texts"]
    assert {(c["text"], *c["labels"]) for c in cards} == {(t, *sorted(n)) for t, n in bench.rows}
    assert {found["phrase"] for found in session.entries({})["entries"]} == {"good", "bad"}


def test_a_text_outside_the_sample_can_be_opened_and_joins_it_when_labelled(bench):
    session, sample = bench.session, bench.state["sample"]
    last = session.texts({"offset": 209})["texts"][0]
    assert 150 <= sample < 210
    assert (last["answer"], last["labels"]) == (None, None)
    assert len(session.text({"id": last["id"]})["text"]["probabilities"]) == 3
    session.edit({"kind": "label", "ids": [last["id"]], "labels": []})
    assert wait_for(session.state)["sample"] == sample + 1
    [card] = session.texts({"ids": [last["id"]]})["texts"]
    assert card["labels"] == []
    assert card["answer"] is not None


def test_after_a_rename_the_next_version_answers_as_the_page_did(bench):
    session = bench.session
    session.edit({"kind": "rename_class", "name": "pos", "to": "liked"})
    wait_for(session.state, "ready")
    cards = session.texts({"limit": 150})["texts"]
    session.publish({"force": True})
    outcome = published(session.state)
    assert (outcome["status"], outcome["version"]) == ("published", 2), outcome
    served = sana.load(bench.run).predict([card["text"] for card in cards])
    assert [card["answer"] for card in cards] == [sorted(found.labels) for found in served]
    record = json.loads((bench.run / "records/2/record.json").read_text())["config"]
    assert record["data"]["renamed"] == {"pos": "liked"}
    assert (record["export"]["thresholds"], record["model"]["encoder"]) == ({"plot": 0.3}, "static")
    [votes] = (bench.run / "workbench").glob("exports/*/unlabelled.jsonl")
    assert '"old rule": ["liked"]' in votes.read_text()
