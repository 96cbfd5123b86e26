"""Work that is sent to other processes, shard by shard, gives the same model."""

import copy
import pickle

import numpy as np
import pytest
from tiny_checkpoints import write_checkpoint

from pairs import WORDS, pair_config, reversals
from sana.core.settings import resolve_config
from sana.corpus.dataset import Dataset
from sana.corpus.lexicons.annotation import Annotator, Tally
from sana.corpus.lexicons.glossary import Linker
from sana.corpus.lexicons.word_list import WordList
from sana.training.frozen import state_cache
from sana.training.path import Annotated, adapt, annotate, fit
from sana.training.workers import Workers
from sana.training.workspace import Workspace
from support import CUES, as_rows, dataset, reviews, tiny_config, use_small_shards

QUICK = {"training.epochs": 1, "adaptation.rounds": 1, "adaptation.epochs": 1, "data.folds": 1}
GLOSSARY = dict.fromkeys(WORDS.items(), 1.0)
LISTED = WordList(
    dict.fromkeys([*CUES["pos"], *CUES["neg"], "unheard"], 1.0),
    {cue: (name, 1.0) for name, cues in CUES.items() for cue in cues},
)


class Elsewhere(Workers):
    """Sends everything through pickle, and works from the last shard to the first."""

    def __init__(self):
        self.names = set()

    def each(self, name, work, shards, take):
        work, shards = pickle.loads(pickle.dumps((work, list(shards))))
        self.names |= {name} if len(shards) > 1 else set()
        for result in [pickle.dumps(work(shard)) for shard in shards[::-1]][::-1]:
            take(pickle.loads(result))


def assert_same_elsewhere(rows, config, names):
    digests, elsewhere = [], Elsewhere()
    for workspace in (Workspace(), Workspace(workers=elsewhere)):
        state_cache._recent.clear()
        adapted = adapt(rows, fit(rows, config, workspace=workspace), config, workspace)
        assert adapted.history.rounds[1]["tested_words"]
        digests.append((adapted.model.digest(), np.concatenate(adapted.annotations).tolist()))
    assert digests[0] == digests[1]
    assert elsewhere.names == names


@pytest.mark.parametrize(
    ("is_frozen", "changes"),
    [
        (False, {}),
        (False, {"ngrams.enabled": False}),
        (True, {}),
    ],
)
def test_a_classifier(is_frozen, changes, monkeypatch, tmp_path):
    use_small_shards(monkeypatch)
    config = tiny_config().updated(QUICK | changes)
    if is_frozen:
        checkpoint = {"model.pretrained": str(write_checkpoint(tmp_path / "bert", "bert"))}
        config = resolve_config(overrides=QUICK | changes | checkpoint)
    rows = annotate(dataset(reviews(120)), LISTED, config)
    assert_same_elsewhere(rows, config, {"Encode" if is_frozen else "Counterfactuals"})


def test_an_encoder_decoder(monkeypatch):
    use_small_shards(monkeypatch)
    rows = as_rows(reversals(200))
    marked = zip(rows, Linker("g", GLOSSARY).mark(rows), strict=True)
    data = Dataset.of(row._replace(marks=marks) for row, marks in marked)
    assert_same_elsewhere(Annotated(data), pair_config().updated(QUICK), {"Counterfactuals"})


@pytest.mark.parametrize("has_pairs", [False, True])
def test_the_tallies_of_shards_add_up_to_the_whole(has_pairs):
    marker = Linker("g", GLOSSARY) if has_pairs else Annotator("words", LISTED, 100)
    rows, tallies = as_rows((reversals if has_pairs else reviews)(9)), []
    marker.mark(rows)
    for shard in (rows[:1], rows[1:3], rows[3:]):
        (fresh := copy.copy(marker)).mark(shard)
        tallies.append(fresh.tally())
    assert marker.report(Tally.total(tallies)) == marker.report() != marker.report(tallies[0])
