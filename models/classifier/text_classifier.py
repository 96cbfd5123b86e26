"""The whole classifier: from a text's words to its logits, and each word's part in them."""

from dataclasses import asdict, fields, replace
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf

from sana.core.config import ModelSettings
from sana.core.migrations import upgrade_model
from sana.core.state import State
from sana.corpus.lexicons.ignoring import IgnoredWords, keep_words
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.words import Words
from sana.models.classifier.attended import is_attended
from sana.models.classifier.calibration import Calibration
from sana.models.classifier.familiarity import Familiarity
from sana.models.classifier.list_path import ListPath, ListScorer, Votes, binding_rules
from sana.models.classifier.ngram_features import Features
from sana.models.classifier.ngram_path import NgramPath, NgramScorer
from sana.models.classifier.outline import Outline
from sana.models.encoders.encoder import Blueprint, Compute, Encoder, encoder_class, word_mask
from sana.models.layers.equations import direction_from, dropout, split_seed
from sana.models.layers.supervised_attention import LinearAttention, SupervisedAttention
from sana.models.text_model import TextModel

Tensors = dict[str, tf.Tensor]


class Reading(NamedTuple):
    """A batch of texts after every path."""

    logits: tf.Tensor  # (texts, classes)
    kept: tf.Tensor | None  # For each word read, whether it is not ignored.
    words: tf.RaggedTensor  # The kept words.
    attended: Tensors  # From `TextClassifier._calibrated`, with the attended words' `places`.
    features: Features | None
    votes: tuple[tf.Tensor, ...] | None  # As in `Votes`.
    rules: tf.Tensor  # (texts,): the binding entry that decided each, or -1.


class TextClassifier(TextModel):
    """Computes logits and per-word evidence from the attention, n-gram and list paths.

    `call` and `attend` run the attention path alone (Eq. 1), which the training loop fits.
    `read` and `evidence` run the whole model, as it is served.
    """

    def __init__(self, encoder: Encoder, outline: Outline):
        super().__init__()
        self.encoder, self.outline, self.settings = encoder, outline, encoder.blueprint.settings
        units = self.settings.attention_size if self.settings.attention else 0
        self.is_centred, encoder.trainable = encoder.blueprint.centred, not encoder.is_frozen
        self.attention = (LinearAttention if self.is_centred else SupervisedAttention)(units)
        initializer = "zeros" if self.is_centred else "glorot_uniform"
        self.head = keras.layers.Dense(len(outline.classes), kernel_initializer=initializer)
        if self.is_centred:
            self.centre = self.add_weight((encoder.features,), "zeros", trainable=False)
        self.attention.build((None, None, encoder.features))
        self.head.build((None, encoder.features))
        self.ignored = IgnoredWords(outline.word_list, outline.splitter, outline.max_words)
        self.rules = binding_rules(
            outline.word_list, outline.classes, outline.class_of_side, outline.splitter
        )
        self.familiarity: Familiarity | None = None
        self.complete(None, Calibration.fixed(1.0, 0.0, len(outline.classes)))
        self.built = True

    def complete(
        self, ngrams: NgramPath | None, calibration: Calibration, listed: ListPath | None = None
    ) -> None:
        """Sets the parts that are fitted after the training loop, which makes the model whole."""
        self.ngrams, self.calibration, self._scorer = ngrams, calibration, None
        if ngrams:
            kernel = calibration.ngrams * self._centred(ngrams.kernel)
            self._scorer = NgramScorer(ngrams.keys, ngrams.rarity, kernel)
        bias = calibration.mix(self.head.bias.numpy(), ngrams.bias if ngrams else np.zeros(1))
        self.listed, self._list = listed, None
        if listed or self.rules.entries:
            self._list = ListScorer(listed, self.rules, self.outline.max_words)
        bias = bias + listed.bias if listed else bias
        self.bias = self._centred(bias).astype(np.float32)  # The logits of a text with no words.
        # One trace serves every signature.
        self._attention_path = tf.function(self._calibrated, autograph=False, reduce_retracing=True)

    def call(
        self,
        word_ids: tf.Tensor,
        salience: tf.Tensor | None = None,
        dropout_seed: tf.Tensor | None = None,
    ) -> Tensors:
        """Encodes right-padded ids from `encoder.inputs`, and attends to their states.

        Dropout depends on `dropout_seed` alone, so that a resumed run repeats it.
        """
        states = self.encoder(word_ids, dropout_seed=dropout_seed)
        return self.attend(states, word_mask(word_ids), salience, dropout_seed)

    def attend(
        self,
        states: tf.Tensor,
        mask: tf.Tensor,
        salience: tf.Tensor | None = None,
        dropout_seed: tf.Tensor | None = None,
    ) -> Tensors:
        """Pools (batch, words, features) states into `logits`, (batch, classes).

        They equal `bias` plus the sum over the words of `attention` times `word_logits`.
        """
        attended = self.attention(states, mask, salience=salience)
        context, kernel = attended["context"], self.head.kernel.value
        word_logits = tf.tensordot(states, kernel, 1)  # (batch, words, classes)
        if self.is_centred:
            context, scale = direction_from(self.centre.value, attended)
            word_logits = (word_logits - self.centre.value[None] @ kernel) * scale[:, None]
        else:
            context = dropout(context, self.settings.dropout, split_seed(dropout_seed, 3)[1])
        outputs = {
            "logits": self.head(context),
            "bias": tf.identity(self.head.bias.value),
            "mask": mask,
            "scores": attended["scores"],
            "attention": attended["attention"],
            "word_logits": word_logits,
        }
        return outputs if salience is None else outputs | {"attention_loss": attended["loss"]}

    def read(self, words: Words) -> Reading:
        """Runs every path on at most `max_words` words a text."""
        folded, typed, kept = words.folded, words.typed(), None
        if self.outline.word_list.ignored:
            kept = self.ignored.kept(words)
            folded, typed = keep_words(folded, kept), keep_words(typed, kept)
        attended = self._attention_path(*self._attended_ids(folded, typed))
        attended["places"] = tf.where(self._is_attended(folded))[:, 0]
        logits, features = attended["logits"] + self.bias, None
        if self._scorer:
            features = self._scorer.features(folded)
            logits += self._scorer.scores(features, folded.nrows())
        rows, shape, votes = folded.value_rowids(), tf.shape(logits, tf.int64), list[Votes]()
        rules = tf.fill(shape[:1], -1)
        if self._list:
            voting, bound = self._list.find(words, kept)
            if self.listed:
                votes.append(self._list.votes(voting, rows))
                logits += self._centred(votes[-1].logits(rows, shape))
            if self.rules.entries:  # They come last, so that nothing can overrule them.
                rules, pushes = self._list.decide(logits, bound, rows, self.outline.multi_label)
                votes.append(pushes)
                logits += self._centred(pushes.logits(rows, shape))
        joined = tuple(tf.concat(list(part), 0) for part in zip(*votes, strict=True))
        return Reading(logits, kept, folded, attended, features, joined or None, rules)

    def evidence(self, reading: Reading, columns: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns each word's attention, and its contributions to its text's class `columns`."""
        rows, attended = reading.words.value_rowids(), reading.attended
        count, attention = tf.size(rows, tf.int64), attended["attention"][:, None]
        own_columns = tf.gather(columns, attended["rows"])
        chosen = tf.gather(attended["word_logits"], own_columns, axis=1, batch_dims=1)
        # Words that attention did not reach keep zeros.
        values = tf.concat([attention, attention * chosen], 1)
        values = tf.math.unsorted_segment_sum(values, attended["places"], count)
        if self._scorer and reading.features:
            shares = self._scorer.word_scores(reading.features, count, columns)
            values += tf.pad(shares, [[0, 0], [1, 0]])
        if reading.votes:
            places, classes, shares = reading.votes
            is_own = tf.gather(columns, tf.gather(rows, places)) == classes[:, None]
            mean = 0.0 if self.outline.multi_label else 1 / len(self.outline.classes)
            shares = shares[:, None] * (tf.cast(is_own, tf.float32) - mean)
            values += tf.pad(tf.math.unsorted_segment_sum(shares, places, count), [[0, 0], [1, 0]])
        if reading.kept is not None:
            read = tf.size(reading.kept, tf.int64)
            values = tf.math.unsorted_segment_sum(values, tf.where(reading.kept)[:, 0], read)
        return values[:, 0], values[:, 1:]

    def resources(self) -> list:
        """Returns what an export must keep."""
        scorer = [self._scorer] if self._scorer else []
        votes = self._list.table.resources() if self._list else []
        return [self, *self.encoder.resources(), *self.ignored.resources(), *scorer, *votes]

    def frozen_weights(self) -> list[np.ndarray]:
        """Returns the weights that every training over this encoder has in common."""
        return self.encoder.get_weights() if self.encoder.is_frozen else []

    def copy(self, compute: Compute = Compute()) -> "TextClassifier":
        """Returns a model with the same weights. A frozen encoder is shared, and not copied."""
        return self.with_encoder(self.encoder) if self.encoder.is_frozen else super().copy(compute)

    def with_encoder(self, encoder: Encoder) -> "TextClassifier":
        """Returns a copy around `encoder`, which shares this model's encoder's weights."""
        model, shared = TextClassifier(encoder, self.outline), set(map(id, encoder.weights))
        for mine, theirs in zip(self.weights, model.weights, strict=True):
            if id(mine) not in shared:
                theirs.assign(mine.numpy())
        model.complete(self.ngrams, self.calibration, self.listed)
        model.familiarity = self.familiarity
        return model

    def thawed(self) -> "TextClassifier":
        """Returns a copy whose encoder can be fine-tuned."""
        facts, arrays = self.to_state()
        model = self.from_state(State(facts | {"frozen": False}, arrays))
        if known := self.familiarity:  # Its groups lie among states that are about to move.
            model.familiarity = replace(known, groups=known.groups[:0])
        return model

    def to_state(self) -> State:
        facts = vars(self.outline) | vars(self.encoder.blueprint)
        facts["settings"], facts["calibration"] = (
            self.settings.model_dump(),
            asdict(self.calibration),
        )
        facts["word_list"] = vars(self.outline.word_list)
        parts = {"ngrams": self.ngrams, "listed": self.listed, "familiarity": self.familiarity}
        arrays = {name: list(vars(part).values()) if part else [] for name, part in parts.items()}
        return State(facts, {"weights": self.get_weights(), **arrays})

    @classmethod
    def from_state(cls, state: State, compute: Compute = Compute()) -> "TextClassifier":
        facts, arrays = upgrade_model(state.facts), state.arrays
        blueprint = Blueprint(
            ModelSettings(**facts["settings"]),
            facts["words"],
            facts["shape"],
            facts["centred"],
            facts["frozen"],
        )
        given = {part.name: facts[part.name] for part in fields(Outline)}
        given["word_list"] = WordList.from_json(facts["word_list"])
        outline = Outline(**given)
        model = cls(encoder_class(blueprint.settings.encoder)(blueprint, compute), outline)
        model.set_weights(arrays["weights"])
        ngrams = NgramPath(*arrays["ngrams"]) if arrays.get("ngrams") else None
        listed = ListPath(*arrays["listed"]) if arrays.get("listed") else None
        model.complete(ngrams, Calibration(**facts["calibration"]), listed)
        if arrays.get("familiarity"):
            model.familiarity = Familiarity(*arrays["familiarity"])
        return model

    def _calibrated(self, ids: tf.Tensor, rows: tf.Tensor, batch: tf.Tensor) -> Tensors:
        """Is `attend` at its calibrated scale, without the bias.

        `rows`, `attention` and `word_logits` hold the attended words end to end. With padding, one
        long text would cost its memory again for every other text in the batch.
        """
        states, kernel = self.encoder.word_states(ids, rows, batch), self.head.kernel.value
        attended = self.attention.unpadded(states, rows, batch)
        context, word_logits = attended["context"], states @ kernel
        if self.is_centred:
            totals = tf.math.unsorted_segment_sum(attended["attention"][:, None], rows, batch)
            pooled = {"context": context, "attention": totals}
            context, scale = direction_from(self.centre.value, pooled)
            word_logits = (word_logits - self.centre.value[None] @ kernel) * tf.gather(scale, rows)
        return {
            "rows": rows,
            "attention": attended["attention"],
            "mean_state": tf.math.unsorted_segment_mean(states, rows, batch),
            "logits": self.calibration.attention * self._centred(context @ kernel),
            "word_logits": self.calibration.attention * self._centred(word_logits),
        }

    def _centred(self, values: np.ndarray | tf.Tensor) -> np.ndarray | tf.Tensor:
        # Softmax ignores a shift common to all classes, so such a shift is no evidence.
        if self.outline.multi_label:
            return values
        mean = np.mean if isinstance(values, np.ndarray) else tf.reduce_mean
        return values - mean(values, axis=-1, keepdims=True)

    def _is_attended(self, words: tf.RaggedTensor) -> tf.Tensor:
        rows = words.value_rowids()
        places = tf.range(tf.size(rows, tf.int64)) - tf.gather(words.row_starts(), rows)
        lengths = tf.gather(words.row_lengths(), rows)
        return is_attended(places, lengths, self.settings.attended_words, self.outline.spreads)

    def _attended_ids(self, folded: tf.RaggedTensor, typed: tf.RaggedTensor) -> list[tf.Tensor]:
        """Returns the attended words' ids, each one's text, and the number of texts."""
        if self.settings.attended_words < self.outline.max_words:
            is_read = self._is_attended(folded)
            folded, typed = keep_words(folded, is_read), keep_words(typed, is_read)
        rows, batch = tf.cast(folded.value_rowids(), tf.int32), folded.nrows(tf.int32)
        return [self.encoder.inputs(folded.values, typed.values), rows, batch]
