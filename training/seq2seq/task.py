"""Sequence to sequence as a task: an encoder-decoder's starting point, fit and rounds."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from sana.core import events
from sana.core.config import SHAPE_SETTINGS, Config
from sana.core.earlier_run import require_same_kind
from sana.core.errors import count
from sana.corpus.dataset import Dataset, chunks
from sana.corpus.lexicons.glossary import Linker
from sana.corpus.lexicons.glossary_file import load_glossary
from sana.corpus.lexicons.list_file import ListSource
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.pieces import learn_pieces, spell
from sana.corpus.reading.row import Row
from sana.corpus.vocabulary import count_vocabulary
from sana.corpus.words import TARGET, row_words
from sana.models.seq2seq.pair_model import PairModel, PairOutline
from sana.training.checkpoints import Checkpoints
from sana.training.devices import on_devices, seeded
from sana.training.loop import Epoch, TrainingLoop, Weights
from sana.training.plan import Fold, Plan
from sana.training.rows import Rows
from sana.training.rules import Verdict, changed_word_rule
from sana.training.seq2seq.pair_rows import pair_rows
from sana.training.seq2seq.teacher_forcing import TeacherForcing
from sana.training.sweep import Sweep
from sana.training.task import Arrays, Calibrated, Learner, Lexicon, Start
from sana.training.workers import Workers

_ENOUGH_STEPS = 1000
# At the full learning rate, a round undoes the first fit's annealing and validation accuracy falls.
_ROUND_RATE = 0.2


class PairLearner(Learner[PairModel]):
    def __init__(
        self,
        model: PairModel,
        rows: Rows,
        plan: Plan,
        config: Config,
        checkpoints: Checkpoints,
        resumed: Arrays | None,
        workers: Workers = Workers(),
    ):
        super().__init__(on_devices(model, config), rows, plan, config)
        train, rate = self.folds[-1].train, config.training.learning_rate
        if resumed is None:
            _warn_of_limits(model.outline, train, config)
        else:
            gentler = config.training.model_copy(update={"learning_rate": _ROUND_RATE * rate})
            config = config.model_copy(update={"training": gentler})
        lengths = train.per_row["target_length"]
        longest = max(model.outline.longest_target, int(lengths.max()))
        self.model.outline = replace(model.outline, longest_target=longest)
        objective = TeacherForcing(self.model, config.supervision, float(lengths.mean()))
        self.loop = TrainingLoop(objective, config, rows.signature(), checkpoints)
        self._changes, self._workers = Sweep(self.loop, "changes"), workers

    def inputs(self, verdicts: Sequence[Verdict]) -> list[Fold]:
        ((train, judged),) = self.folds
        return [Fold(train.with_words(annotation=verdicts[0].annotation), judged)]

    def test(self, fold: int, previous: Verdict, title: str) -> Verdict:
        train = self.folds[fold].train
        changed = self._changes.over(train, self._workers, title)["changed"]
        return changed_word_rule(previous, changed > 0, train, self.config.adaptation)

    def calibrate(
        self, weights: Sequence[Weights], verdicts: Sequence[Verdict], epochs: list[Epoch]
    ) -> Calibrated:
        self.loop.load(weights[-1])
        return Calibrated({"validation": self.plan.best(epochs)["validation"]}, {})

    def word_annotations(self, rows: Iterable[Row], verdict: Verdict) -> Iterator[np.ndarray]:
        numbers = self.folds[-1].train.per_word["word"]
        by_row = map(self.trained.split, (verdict.annotation, numbers))
        by_piece = map(self.plan.in_data_order, by_row)
        for row, annotation, words in zip(rows, *by_piece, strict=True):
            by_word = np.zeros_like((row.marks or {})["annotation"])
            by_word[words[annotation > 0]] = annotation[annotation > 0]
            yield by_word


class Seq2Seq:
    rows = staticmethod(pair_rows)
    learner = PairLearner

    def marker(self, lexicon: Lexicon, config: Config) -> tuple[Linker, WordList]:
        if isinstance(lexicon, dict):
            return Linker("the glossary", lexicon, config.read_words), WordList()
        glossary = load_glossary(cast(str | ListSource, lexicon), events.note)
        return Linker(str(lexicon), glossary, config.read_words), WordList()

    def start(self, train: Dataset, word_list: WordList, start: Start, config: Config) -> PairModel:
        """Learns pieces from the sources and targets, or keeps an earlier model's."""
        words, limit = count_vocabulary(train, config), config.read_words
        if isinstance(earlier := start.earlier, PairModel):
            require_same_kind(earlier.settings.encoder, False, False, config, False)
            shape = earlier.settings.model_dump(include=SHAPE_SETTINGS)
            known = list(dict.fromkeys([*earlier.outline.words, *words]))
            outline = replace(earlier.outline, max_words=limit, words=known)
            model = PairModel(config.model.model_copy(update=shape), outline)
            model.set_weights(earlier.get_weights())
            return model
        source, target = Counter[str](), Counter[str]()
        for chunk in chunks(train):
            for counts, side in ((source, ""), (target, TARGET)):
                spellings = spell(row_words(chunk, limit, config.splitter, side))
                counts.update(map(bytes.decode, spellings.numpy()))
        pieces, written = learn_pieces(source, target, config.words)
        outline = PairOutline(max_words=limit, words=words, pieces=pieces, written=written)
        with seeded(config.seed):
            return PairModel(config.model, outline)


def _warn_of_limits(outline: PairOutline, train: Rows, config: Config) -> None:
    if cut := int(train.per_row["cut"].sum()):
        events.warn(
            f"{count(cut, 'training pair')} ran past {outline.max_words} words or "
            f"{outline.max_pieces} subwords, and lost the rest; split them, or raise "
            "words.max_words."
        )
    steps = config.training.epochs * math.ceil(len(train) / config.training.batch_size)
    if steps < _ENOUGH_STEPS and not outline.longest_target:
        events.warn(
            f"Training takes only {count(steps, 'step')}, and a new encoder-decoder usually needs "
            f"{_ENOUGH_STEPS:,} or more; raise training.epochs, or add pairs."
        )
