"""Named starting points. The paper's come from its section 4."""

_PAPER: dict[str, object] = {
    "data.folds": 1,
    "words.min_count": 3,
    "words.max_vocabulary": 200_000,
    "model.embedding_size": 300,
    "model.encoder": "gru",
    "model.bidirectional": True,
    "model.attended_words": 100_000,
    "model.hidden_size": 150,
    "model.attention_size": 300,
    "model.dropout": 0.5,
    "ngrams.enabled": False,
    "supervision.weight": 1.0,
    "supervision.contrast": 3.0,
    "supervision.skip_unlisted_texts": False,
    "supervision.sides": False,
    "training.epochs": 30,
    "training.patience": 3,
    "training.schedule": "constant",
    "training.calibrate": False,
    "training.learning_rate": 0.001,
    "adaptation.rule": "paper",
    "adaptation.rounds": 5,
    "adaptation.epochs": 10,
    "adaptation.threshold": 0.3,
    "adaptation.decay": 0.5,
    "adaptation.keep": "last",
}

# How attention and a head train over frozen states, unless the user says otherwise.
FROZEN_TRAINING: dict[str, object] = {
    "training.epochs": 10,
    "training.patience": 10,
    "training.batch_size": 32,
    "training.learning_rate": 0.025,
    "training.pretrained_learning_rate": 0.0,
    "training.schedule": "linear",
    "adaptation.epochs": 5,
}
# Longer than nearly all reviews, posts and articles.
FROZEN = FROZEN_TRAINING | {"model.attended_words": 3000}
STATIC = FROZEN | {"training.epochs": 4, "adaptation.epochs": 4}
# From this many labelled rows on, a few epochs over frozen states are steps enough.
_MANY_ROWS, _FEWER_EPOCHS = 1000, {"training.epochs": 4, "adaptation.epochs": 2}
# Giving one of these without `model.encoder` asks for a recurrent encoder.
RECURRENT_SETTINGS = {
    "model.embedding_size",
    "model.bidirectional",
    "model.layers",
    "model.residual",
    "model.hidden_size",
    "model.embedding_dropout",
    "model.word_dropout",
    "model.tune_vectors",
    "model.extra_words",
}

PRESETS: dict[str, dict[str, object]] = {
    "default": {},
    "fast": {"model.encoder": "static"},
    "offline": {"model.encoder": "gru"},
    "accurate": {
        "data.folds": 3,
        "model.encoder": "bert",
        "model.attended_words": 1000,
        "model.attention_size": 64,  # These two are for --from a model of format 1.
        "model.dropout": 0.1,
        "training.epochs": 3,
        "training.batch_size": 16,
        "training.learning_rate": 0.001,
        "training.schedule": "linear",
        "adaptation.epochs": 1,
    },
    "paper-sst2": _PAPER
    | {"words.min_count": 6, "words.max_words": 30, "model.attention_size": 100},
    "paper-imdb": _PAPER | {"words.max_words": 180},
    "paper-20ng": _PAPER
    | {
        "words.max_words": 300,
        "model.hidden_size": 300,
        "supervision.weight": 2.0,
        "supervision.contrast": 5.0,
    },
}

TASKS = ("classification", "seq2seq")
# What `default` means for an encoder-decoder.
SEQ2SEQ: dict[str, object] = {
    "data.validation_share": 0.05,
    "data.folds": 1,
    "words.max_words": 100,
    "words.min_count": 5,
    "words.max_vocabulary": 6000,
    "model.encoder": "gru",
    "model.attended_words": 100_000,
    "model.embedding_size": 192,
    "model.hidden_size": 128,
    "model.attention_size": 128,
    "model.dropout": 0.2,
    "model.embedding_dropout": 0.2,
    "model.word_dropout": 0.05,
    "ngrams.enabled": False,
    "supervision.contrast": 5.0,
    "training.learning_rate": 0.003,
    "training.patience": 5,
    "training.schedule": "linear",
}


def for_rows(settings: dict[str, object], labelled: int) -> dict[str, object]:
    """Returns a frozen encoder's `settings`, with fewer epochs if the labelled rows are many."""
    fewer = _FEWER_EPOCHS if labelled >= _MANY_ROWS else {}
    return {key: fewer.get(key, value) for key, value in settings.items()}
