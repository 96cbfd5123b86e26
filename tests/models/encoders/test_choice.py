import pytest

from news import news
from sana.core.settings import resolve_config
from sana.models.encoders import choice
from sana.models.encoders.choice import MULTILINGUAL, encoder_settings
from support import prepared_job, write_csv

ENGLISH = ["My parcel never arrived, and nobody answers @help_desk https://example.com/xyzzy"]
OTHERS = [
    "Mein Paket ist leider nie angekommen, und niemand beantwortet meine Anfragen.",
    "Mon colis n'est jamais arrivé, et personne ne répond à mes demandes.",
    "Моя посылка так и не пришла, и никто не отвечает.",
    "我的包裹一直没有送到，也没有人回复。",
]


@pytest.fixture
def english_only(monkeypatch):
    """Spares the large download: the multilingual model only has to exist."""
    fetch, default = choice.checkpoint_shape, resolve_config().model.pretrained
    monkeypatch.setattr(choice, "checkpoint_shape", lambda name: fetch(default))


def chosen(texts, **settings):
    config = resolve_config(overrides={k.replace("__", "."): v for k, v in settings.items()})
    return config.updated(encoder_settings(config, texts, len(texts)))


def test_english_gets_the_frozen_english_encoder(caplog):
    caplog.set_level("INFO", "sana")
    config = chosen(ENGLISH, training__epochs=3)
    assert (config.model.encoder, config.training.pretrained_learning_rate) == ("bert", 0)
    assert (config.training.epochs, config.model.attended_words) == (3, 3000)
    assert f"Encoder: {config.model.pretrained}, frozen." in caplog.text
    assert encoder_settings(config, OTHERS, 5000) == {}


@pytest.mark.parametrize("text", OTHERS)
def test_other_languages_get_the_multilingual_one(text, english_only):
    assert chosen([text]).model.pretrained == MULTILINGUAL


@pytest.mark.parametrize("text", OTHERS)
def test_a_real_share_of_another_language_is_enough(text, english_only):
    english = [f"{ENGLISH[0]} {number}" for number in range(200)]
    others = [f"{text} {number}" for number in range(25)]
    assert chosen(english + others).model.pretrained == MULTILINGUAL
    assert chosen(english + others[:3]).model.pretrained != MULTILINGUAL


def test_one_odd_english_text_among_few_is_no_other_language(english_only):
    assert chosen([*ENGLISH * 9, "Pitiful, slapdash pap."]).model.pretrained != MULTILINGUAL


def test_many_texts_keep_the_encoder_and_a_named_one_is_used():
    assert chosen([ENGLISH[0] * 8] * 13_000).model.encoder == "bert"
    named = chosen(OTHERS, model__pretrained="my/model").model
    assert (named.encoder, named.pretrained) == ("bert", "my/model")


def test_recurrent_settings_mean_a_recurrent_encoder():
    assert chosen(ENGLISH, model__hidden_size=9).model.encoder == "gru"


@pytest.mark.parametrize(("labelled", "epochs"), [(999, (10, 5)), (1000, (4, 2))])
def test_the_command_trains_for_fewer_epochs_on_many_labels(tmp_path, labelled, epochs):
    texts, topics = news(1100)
    labels = topics[:labelled] + [""] * (len(texts) - labelled)
    data = write_csv(tmp_path / "news.csv", zip(texts, labels, strict=True))
    with prepared_job(data, tmp_path / "run", preset="default") as job:
        assert (job.config.training.epochs, job.config.adaptation.epochs) == epochs
