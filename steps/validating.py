"""Compares new data with the data of a run's published version."""

from sana.core.run_folder import RunFolder
from sana.corpus.dataset import Dataset
from sana.corpus.renaming import UNCHANGED, Renaming
from sana.corpus.splits import text_key
from sana.runs.drift import drift_report, drift_warnings
from sana.runs.release import count_labels
from sana.runs.version_data import VersionData, keys_by_label


def has_published_data(run: RunFolder) -> bool:
    return bool(run.versions()) and run.record_folder(run.latest()).is_dir()


def drift_from_published(
    run: RunFolder, data: Dataset, pairs: bool, renaming: Renaming = UNCHANGED
) -> list[str]:
    """Returns a warning for each way in which the data has drifted."""
    if not has_published_data(run):
        return []
    published = VersionData.read(run.record_folder(run.latest()))
    if not pairs and keys_by_label(data) == published.labels:
        return []
    # Texts that the published model trained on would hide a rise in unknown words.
    texts = [text for text in data.texts() if text_key(text) not in published.trained_keys]
    labels = {} if pairs else count_labels(data)
    return drift_warnings(drift_report(run, texts, labels, renaming)) if texts else []
