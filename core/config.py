"""Every setting, typed. Unknown keys are refused."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class DataSettings(Section):
    validation_share: float = Field(default=0.1, gt=0, le=0.5)
    # Apart from `seed`, so that models from different seeds share their held-out rows.
    split_seed: int = Field(default=0, ge=0, lt=2**31)


class WordSettings(Section):
    max_words: int = Field(default=400, ge=1, le=100_000)
    min_count: int = Field(default=2, ge=1)
    max_vocabulary: int = Field(default=50_000, ge=1)


class ModelSettings(Section):
    embedding_size: int = Field(default=128, ge=1)
    encoder: Literal["gru", "lstm", "rnn"] = "gru"
    bidirectional: bool = True
    hidden_size: int = Field(default=64, ge=1)
    attention_size: int = Field(default=64, ge=1)
    dropout: float = Field(default=0.5, ge=0, lt=1)
    embedding_dropout: float = Field(default=0.5, ge=0, lt=1)
    word_dropout: float = Field(default=0.1, ge=0, lt=1)
    tune_vectors: bool = False
    extra_words: int = Field(default=50_000, ge=0)


class SupervisionSettings(Section):
    weight: float = Field(default=1.0, ge=0)  # mu in Eq. 2
    contrast: float = Field(default=3.0, gt=0)  # lambda in Eq. 3


class TrainingSettings(Section):
    epochs: int = Field(default=12, ge=1)
    patience: int = Field(default=3, ge=1)
    batch_size: int = Field(default=32, ge=1)
    learning_rate: float = Field(default=0.002, gt=0)


class AdaptationSettings(Section):
    rounds: int = Field(default=2, ge=0)
    epochs: int = Field(default=2, ge=1)
    threshold: float = Field(default=0.3, ge=0, le=1)  # epsilon in Algorithm 1
    # gamma. The paper's section 4.2 prints the reciprocal, which would weaken the words that pass.
    decay: float = Field(default=0.5, gt=0, le=1)
    keep: Literal["best", "last"] = "best"


class RuntimeSettings(Section):
    strategy: Literal["single", "mirrored", "multi-worker"] = "single"
    mixed_precision: bool = False
    beam_args: list[str] = []


class ExportSettings(Section):
    cudnn: bool = False


class Config(Section):
    format_version: Literal[1] = 1
    seed: int = Field(default=0, ge=0, lt=2**31)
    data: DataSettings = DataSettings()
    words: WordSettings = WordSettings()
    model: ModelSettings = ModelSettings()
    supervision: SupervisionSettings = SupervisionSettings()
    training: TrainingSettings = TrainingSettings()
    adaptation: AdaptationSettings = AdaptationSettings()
    runtime: RuntimeSettings = RuntimeSettings()
    export: ExportSettings = ExportSettings()

    def flat(self) -> dict[str, object]:
        """Returns every setting under its `section.key` name."""
        return flatten(self.model_dump())


def flatten(tree: dict, prefix: str = "") -> dict[str, object]:
    flat: dict[str, object] = {}
    for key, value in tree.items():
        if isinstance(value, dict):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat
