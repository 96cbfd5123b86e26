"""What a study is asked to do, and where it keeps its work."""

from dataclasses import dataclass
from pathlib import Path

from sana.core.config import Config
from sana.core.errors import SanaError
from sana.core.owned_folder import OwnedFolder
from sana.core.run_folder import REPORT_PAGE
from sana.corpus.dataset import Dataset
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.reading.options import ReadOptions
from sana.corpus.survey import Survey

FORMAT_VERSION = 1
_MAX_SEEDS = 100


@dataclass(frozen=True, kw_only=True)
class Request:
    rows: Dataset
    survey: Survey
    test: Dataset | None
    lexicon: str
    inherited_list: WordList | None = None  # The `--from` run's, which `lexicon` then names.
    vectors: str | None
    earlier: str | None
    config: Config
    read: ReadOptions
    seeds: int
    learning_curve: bool
    other_domain: str | None
    faithfulness: bool
    robustness: bool


def require_seeds(seeds: int) -> None:
    if not 2 <= seeds <= _MAX_SEEDS:
        raise SanaError(
            f"--seeds is {seeds}; give 2 to {_MAX_SEEDS}, since an interval needs several."
        )


class StudyFolder(OwnedFolder):
    def __init__(self, path: str | Path):
        super().__init__(path, "study", "study", FORMAT_VERSION)
        self.report = self.path / REPORT_PAGE
        self.figures = self.path / "study.json"
        self.runs = self.path / "runs"
        self.models = self.path / "models"
