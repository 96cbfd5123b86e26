"""Every setting, typed. Unknown keys are refused."""

from collections.abc import Mapping
from typing import Annotated, Any, Final, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from sana.core.encoders import AUTO, find_encoder

FORMAT_VERSION: Final = 3  # Of runs, models and configurations; see migrations.py.
FIRST_SPLITTER, LATEST_SPLITTER = 1, 2  # Versions of the rules in corpus/words.py.
MAX_DESCRIPTION = 2000  # Characters.


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


def _known_encoder(name: str) -> str:
    return name if name == AUTO else find_encoder(name).name


ClassName = Annotated[str, Field(min_length=1)]
SharesByClass = dict[ClassName, Annotated[float, Field(ge=1e-30, lt=1)]]


class DataSettings(Section):
    validation_share: float = Field(default=0.1, gt=0, le=0.5)
    # Apart from `seed`, so that models from different seeds share their held-out rows.
    split_seed: int = Field(default=0, ge=0, lt=2**31)
    folds: int = Field(default=5, ge=1, le=20)
    classes: list[ClassName] = Field(default=[], max_length=5000)
    descriptions: dict[ClassName, Annotated[str, Field(max_length=MAX_DESCRIPTION)]] = {}
    other_class: str = "other"  # It means "none of these". With "", no class does.
    renamed: dict[ClassName, ClassName] = {}
    multi_label: bool = False
    class_shares: SharesByClass = {}


class WordSettings(Section):
    max_words: int = Field(default=100_000, ge=1, le=100_000)
    min_count: int = Field(default=2, ge=1)
    max_vocabulary: int = Field(default=50_000, ge=1)
    splitter: int = Field(default=LATEST_SPLITTER, ge=FIRST_SPLITTER, le=LATEST_SPLITTER)


class ModelSettings(Section):
    embedding_size: int = Field(default=64, ge=1)
    encoder: Annotated[str, AfterValidator(_known_encoder)] = AUTO
    pretrained: str = Field(default="intfloat/e5-small-v2", min_length=1)
    window: int = Field(default=128, ge=3)
    attended_words: int = Field(default=400, ge=1)
    bfloat16: bool = True  # Only where models/encoders/bfloat16.py finds that it pays.
    bidirectional: bool = True
    layers: int = Field(default=1, ge=1, le=8)
    residual: bool = True
    hidden_size: int = Field(default=48, ge=1)
    attention: bool = True
    attention_size: int = Field(default=32, ge=1)
    dropout: float = Field(default=0.5, ge=0, lt=1)
    embedding_dropout: float = Field(default=0.5, ge=0, lt=1)
    word_dropout: float = Field(default=0.1, ge=0, lt=1)
    tune_vectors: bool = False
    extra_words: int = Field(default=50_000, ge=0)


# The model settings that trained weights depend on, beside the encoder's kind.
SHAPE_SETTINGS = {
    "embedding_size",
    "bidirectional",
    "layers",
    "residual",
    "hidden_size",
    "attention",
    "attention_size",
    "pretrained",
}


class NgramSettings(Section):
    enabled: bool = True
    max_features: int = Field(default=1_000_000, ge=1)
    cost: float = Field(default=0.5, gt=0)


class SupervisionSettings(Section):
    weight: float = Field(default=1.0, ge=0)  # mu in Eq. 2
    contrast: float = Field(default=3.0, gt=0)  # lambda in Eq. 3
    skip_unlisted_texts: bool = True
    sides: bool = True
    entity_model: str = Field(default="dslim/bert-base-NER", min_length=1)


class TrainingSettings(Section):
    epochs: int = Field(default=12, ge=1)
    patience: int = Field(default=2, ge=1)
    batch_size: int = Field(default=32, ge=1)
    learning_rate: float = Field(default=0.004, gt=0)
    pretrained_learning_rate: float = Field(default=0.0001, ge=0)
    schedule: Literal["constant", "linear"] = "constant"
    class_weights: Literal["none", "balanced"] | dict[str, Annotated[float, Field(gt=0)]] = "none"
    calibrate: bool = True
    encoded_words: int = Field(default=1_200_000, ge=1)


class AdaptationSettings(Section):
    rule: Literal["signed", "paper", "control"] = "signed"
    rounds: int = Field(default=1, ge=0)
    epochs: int = Field(default=2, ge=1)
    threshold: float = Field(default=0.3, ge=0, le=1)  # epsilon in Algorithm 1
    # gamma. The paper's section 4.2 prints the reciprocal, which would weaken the words that pass.
    decay: float = Field(default=0.5, gt=0, le=1)
    keep: Literal["best", "last"] = "best"


class RuntimeSettings(Section):
    strategy: Literal["single", "mirrored", "multi-worker"] = "single"
    mixed_precision: bool = False
    beam_args: list[str] = []


# The settings that give some classes a share each.
CLASS_TABLES = ("data.class_shares", "export.thresholds", "export.recall", "export.precision")


class ExportSettings(Section):
    cudnn: bool = False
    abstain_below: float = Field(default=0.0, ge=0, le=1)
    beam_width: int = Field(default=4, ge=1, le=32)
    thresholds: SharesByClass = {}
    recall: SharesByClass = {}
    precision: SharesByClass = {}

    @property
    def has_thresholds(self) -> bool:
        return bool(self.thresholds or self.recall or self.precision)


class Config(Section):
    format_version: Literal[3] = FORMAT_VERSION
    task: Literal["classification", "seq2seq"] = "classification"
    seed: int = Field(default=0, ge=0, lt=2**31)
    data: DataSettings = DataSettings()
    words: WordSettings = WordSettings()
    model: ModelSettings = ModelSettings()
    ngrams: NgramSettings = NgramSettings()
    supervision: SupervisionSettings = SupervisionSettings()
    training: TrainingSettings = TrainingSettings()
    adaptation: AdaptationSettings = AdaptationSettings()
    runtime: RuntimeSettings = RuntimeSettings()
    export: ExportSettings = ExportSettings()

    @property
    def has_pairs(self) -> bool:
        return self.task == "seq2seq"

    @property
    def has_frozen_encoder(self) -> bool:
        is_tuned = self.training.pretrained_learning_rate > 0
        encoder = self.model.encoder
        return encoder in (AUTO, "static") or (encoder == "bert" and not is_tuned)

    @property
    def attended_words(self) -> int:
        return min(self.words.max_words, self.model.attended_words)

    @property
    def read_words(self) -> int:
        """Only the n-gram path reads on where attention stops."""
        return self.words.max_words if self.ngrams.enabled else self.attended_words

    @property
    def splitter(self) -> int:
        """An encoder-decoder must write markup back, and only the first splitter keeps it."""
        return FIRST_SPLITTER if self.has_pairs else self.words.splitter

    def flat(self) -> dict[str, object]:
        """Returns every setting under its `section.key` name."""
        return flatten(self.model_dump())

    def given(self) -> dict[str, object]:
        """Returns the settings that a preset or the user gave."""
        return flatten(self.model_dump(exclude_unset=True))

    def updated(self, changes: Mapping[str, object]) -> "Config":
        return self.model_validate(nest(self.given() | dict(changes)))


def nest(flat: Mapping[str, object]) -> dict[str, Any]:
    """Undoes `flatten`."""
    tree: dict[str, Any] = {}
    for key, value in flat.items():
        section, _, name = key.rpartition(".")
        (tree.setdefault(section, {}) if section else tree)[name] = value
    return tree


def flatten(tree: dict) -> dict[str, object]:
    """Opens sections only, since a setting's own value may be a table."""
    flat: dict[str, object] = {}
    for key, value in tree.items():
        if isinstance(value, dict) and "." not in key:
            flat |= {f"{key}.{name}": setting for name, setting in value.items()}
        else:
            flat[key] = value
    return flat
