"""Each kind of model, through the real pipeline to its SavedModel."""

import json
import random

import pytest
from tiny_checkpoints import write_checkpoint

import sana
from sana.cli.main import main
from support import (
    CUES,
    FILLER,
    TEXTS,
    assert_additive,
    reviews,
    run_here,
    write_csv,
)

QUICK = {"adaptation__rounds": 1, "adaptation__epochs": 1}
TOPICS = {"food": "pizza", 'sp"ort': "goal", "weather": "rain"}


def test_a_pretrained_encoder_with_entities(tmp_path):
    rows = [
        (f"Ada {text}" if n % 3 else text, label) for n, (text, label) in enumerate(reviews(400))
    ]
    tagger = write_checkpoint(tmp_path / "ner", tags=["O", "B-PER"], lower_case=False)
    result = run_here(
        write_csv(tmp_path / "train.csv", rows),
        tmp_path / "run",
        "ner",
        supervision__entity_model=str(tagger),
        model__encoder="bert",
        model__pretrained=str(write_checkpoint(tmp_path / "bert")),
        ngrams__enabled=False,
        training__pretrained_learning_rate=0.01,
        training__epochs=6,
        **QUICK,
    )
    assert result["lexicon"]["row_coverage"] == pytest.approx(2 / 3, abs=0.05)
    assert result["validation"]["accuracy"] > 0.9
    model = sana.load(tmp_path / "run")
    texts = [*TEXTS, "Greatly goods"]
    for text, together in zip(texts, model.predict(texts, all_classes=True), strict=True):
        assert_additive(together)
        assert model.predict([text])[0].logits == pytest.approx(together.logits, abs=1e-4)
    assert [word.text for word in together.evidence] == ["Greatly", "goods"]
    assert model.predict([]) == []


def test_several_labels_with_class_weights_and_abstaining(tmp_path, capfd):
    generator = random.Random(0)
    for name, count in (("train", 1200), ("test", 60)):
        with (tmp_path / f"{name}.jsonl").open("w") as stream:
            for _ in range(count):
                labels = generator.sample(list(TOPICS), generator.randint(0, 2))
                words = generator.choices(FILLER, k=6) + [TOPICS[label] for label in labels]
                print(json.dumps({"text": " ".join(words), "labels": labels}), file=stream)
    run, test = tmp_path / "run", tmp_path / "test.jsonl"
    options = {"training__class_weights": "balanced", "export__abstain_below": 0.9}
    result = run_here(tmp_path / "train.jsonl", run, test=test, **options)
    assert min(result[split]["micro_f1"] for split in ("validation", "test")) > 0.95
    assert sana.evaluate(run, test) == result["test"]
    assert result["test"]["abstaining"]["accuracy"] == 1

    texts = ["the story was a very goal pizza", "the film was a story", ""]
    both, neither, _ = predictions = sana.load(run).predict(texts)
    assert (both.labels, neither.labels) == (["food", 'sp"ort'], [])
    for label in both.labels:
        assert max(both.evidence, key=lambda word: word.contributions[label]).text == TOPICS[label]
    for prediction in predictions:
        assert_additive(prediction)
        least_sure = min(max(p, 1 - p) for p in prediction.probabilities.values())
        assert prediction.abstained == (least_sure < 0.9)
    capfd.readouterr()
    assert main(["predict", str(run), texts[0], "--output", str(tmp_path / "out.csv")]) == 0
    assert '"food|sp""ort"' in (tmp_path / "out.csv").read_text()
    assert main(["predict", str(run), texts[0], "--all-classes"]) == 0
    assert "not weather" in capfd.readouterr().out


def test_training_on_from_a_run_while_ignoring_a_shortcut(reference, tmp_path):
    """The new rows lack most cue words, bring a class, and give their label away."""
    rows = [row for row in reviews(600, seed=2) if "good" in row[0] or "bad" in row[0]]
    rows = [(f"{text} sent from {label}", label) for text, label in rows]
    rows += [(f"strange new tongue {index}", "other") for index in range(60)]
    (words := tmp_path / "words.txt").write_text("good\nsent from pos,ignore\nsent from neg,ignore")
    data, run = write_csv(tmp_path / "new.csv", rows), tmp_path / "run"
    with pytest.raises(sana.SanaError, match='encoder = "gru"'):
        run_here(data, run, earlier=reference.run, model__encoder="lstm")
    run_here(data, run, words, earlier=reference.run, export__abstain_below=0.7, **QUICK)

    model = sana.load(run)
    texts = [f"the plot was {cue}" for cue in (*CUES["pos"], *CUES["neg"])]
    clean = model.predict([*texts, "strange new tongue"])
    assert [prediction.label for prediction in clean] == ["pos"] * 3 + ["neg"] * 3 + ["other"]
    (misled,) = model.predict(["the plot Sent from NEG was good"])
    assert misled.logits == pytest.approx(clean[0].logits, abs=1e-5)
    assert [word.contribution == 0 for word in misled.evidence] == [0, 0, 1, 1, 1, 0, 0]
    assert_additive(misled)
    assert [p.abstained for p in model.predict(["the plot was good", "the plot"])] == [False, True]
