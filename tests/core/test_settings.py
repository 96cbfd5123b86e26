import pytest

from sana import SanaError
from sana.core.settings import parse_assignments, resolve_config


def test_later_layers_win(tmp_path):
    file = tmp_path / "settings.toml"
    file.write_text("seed = 4\n[training]\nepochs = 7\nbatch_size = 8\n", "utf-8-sig")
    config = resolve_config("paper-sst2", file, {"training.epochs": 9}, seed=5)
    assert (config.seed, config.training.epochs, config.training.batch_size) == (5, 9, 8)
    assert config.words.max_words == 30


@pytest.mark.parametrize(
    ("preset", "length", "hidden", "attention", "weight", "contrast"),
    [
        ("paper-sst2", 30, 150, 100, 1, 3),
        ("paper-imdb", 180, 150, 300, 1, 3),
        ("paper-20ng", 300, 300, 300, 2, 5),
    ],
)
def test_paper_presets_hold_section_4(preset, length, hidden, attention, weight, contrast):
    config = resolve_config(preset)
    assert config.words.max_words == length
    assert (config.model.hidden_size, config.model.attention_size) == (hidden, attention)
    assert (config.supervision.weight, config.supervision.contrast) == (weight, contrast)
    assert (config.model.embedding_size, config.model.dropout) == (300, 0.5)
    assert config.training.learning_rate == 0.001
    adaptation = config.adaptation
    assert (adaptation.rounds, adaptation.epochs, adaptation.keep) == (5, 10, "last")
    assert (adaptation.threshold, adaptation.decay) == (0.3, 0.5)


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("training.epoch=3", 'nearest is "training.epochs"'),
        ("batch_size=3", 'nearest is "training.batch_size"'),
        ("training.epochs=0", "training.epochs is .0.; it should be greater"),
        ("training.epochs=many", "valid integer"),
        ("training.learning_rate=nan", "finite"),
        ("model.encoder=cnn", "one of auto, gru, lstm, rnn, bert, static"),
        ("format_version=4", "Upgrade"),
        ("training.epochs", "write section.key=value"),
    ],
)
def test_mistakes_name_a_remedy(assignment, message):
    with pytest.raises(SanaError, match=message):
        resolve_config(overrides=parse_assignments([assignment]))


def test_assignments_are_typed():
    parsed = parse_assignments(["a=.5", "b=False", "c=lstm", 'd=["--x=1"]', "e=1e-3"])
    assert parsed == {"a": 0.5, "b": False, "c": "lstm", "d": ["--x=1"], "e": 0.001}


@pytest.mark.parametrize(
    ("line", "encoder"),
    [
        ("", "auto"),
        ("format_version = 3", "auto"),
        ("format_version = 2", "auto"),
        ("format_version = 1", "gru"),
    ],
)
def test_a_file_means_the_defaults_of_today_unless_it_names_a_format(tmp_path, line, encoder):
    (file := tmp_path / "settings.toml").write_text(f"{line}\nseed = 3")
    config = resolve_config(file=file)
    assert (config.model.encoder, config.format_version) == (encoder, 3)
    assert resolve_config("accurate", file).model.encoder == "bert"


def test_a_file_without_a_format_is_the_same_as_its_flags(tmp_path):
    (file := tmp_path / "settings.toml").write_text("seed = 3")
    assert resolve_config(file=file).given() == resolve_config(seed=3).given() == {"seed": 3}


@pytest.mark.parametrize("version", ["true", "0", "1.0", '"1"', "[1]"])
def test_only_a_known_format_is_migrated(version):
    with pytest.raises(SanaError, match="reads versions 1 to 3"):
        resolve_config(overrides=parse_assignments([f"format_version={version}"]))
