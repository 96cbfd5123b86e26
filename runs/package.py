"""`sana package`: a run's latest classifier as a wheel, checked against the run."""

import heapq
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from sana.core import events
from sana.core.encoders import PRETRAINED, RECURRENT
from sana.core.errors import SanaError, count, quote
from sana.core.files import atomic_file, digest, file_digest
from sana.core.run_folder import RunFolder
from sana.corpus.splits import text_key
from sana.runs.version_data import (
    SAMPLE_CHARACTERS,
    SAMPLE_TEXTS,
    VersionData,
    labelled_rows,
    stored_sample,
)
from sana.serving.model_info import has_pairs, read_info
from sana.serving.portable.runtime.parts import MODEL_FOLDER
from sana.serving.portable.wheel_files import check_name, copy_runtime, write_wheel

# How much the wheel is checked on: the most texts, and the most characters in all.
_SAMPLE, _INT8_SAMPLE = (200, 20_000), (SAMPLE_TEXTS, 200_000)
_FEW_TEXTS = 100


@dataclass(frozen=True, kw_only=True)
class PackageResult:
    wheel: Path
    version: int  # The run's.
    texts: int  # How many the wheel was checked on.
    same_labels: float  # The share of those that it labels as the run does.
    largest_shift: float  # Of a probability.


def package_run(run: RunFolder, output: Path, name: str, int8: bool) -> PackageResult:
    check_name(name)
    if (run.path / "saved_model.pb").is_file():
        raise SanaError(f"{run.path} is a SavedModel; give the folder of the run that it is from.")
    if output.exists() and not output.is_dir():
        raise SanaError(f"{output} is a file; give --output a folder to write the wheel into.")
    info = read_info(run.model(version := run.latest()))
    _check_kind(run, info)
    texts = _sample(_stored_texts(run, version), *(_INT8_SAMPLE if int8 else _SAMPLE))
    if int8:
        _check_enough(run, texts)

    from sana.models.classifier.text_classifier import TextClassifier
    from sana.models.model_file import read_model
    from sana.serving.portable.checking import check_wheel
    from sana.serving.portable.model_parts import write_parts
    from sana.serving.runtime.predictor import Predictor, load_predictor

    model = cast(TextClassifier, read_model(run.trainable_model(version)))
    if not int8:
        texts += _sample([*model.outline.word_list.weights, *model.outline.word_list.ignored], 50)
    with tempfile.TemporaryDirectory() as scratch:
        package = Path(scratch, "files", name)
        facts = write_parts(model, info, package / MODEL_FOLDER, texts if int8 else [])
        copy_runtime(package)
        # pip takes a wheel of the same version to be installed already, whatever it holds.
        content = digest(*(file_digest(f) for f in sorted(package.rglob("*")) if f.is_file()))
        label = f"{'int8' if int8 else 'float32'}.h{content[:8]}"
        built = write_wheel(package, f"{version}+{label}", facts, Path(scratch))
        events.note("Checking the wheel against the run.")
        served = cast(Predictor, load_predictor(run.model(version), in_float32=True))
        agreement = check_wheel(built, name, served, texts, int8)
        output.mkdir(parents=True, exist_ok=True)
        with built.open("rb") as source, atomic_file(wheel := output / built.name) as target:
            shutil.copyfileobj(source, target)
    return PackageResult(wheel=wheel, version=version, **agreement._asdict())


def _check_kind(run: RunFolder, info: dict[str, Any]) -> None:
    if has_pairs(info):
        kind = "an encoder-decoder, whose search runs only in TensorFlow"
    elif (encoder := info["encoder"]) not in PRETRAINED:
        which = "recurrent" if encoder in RECURRENT else "plug-in"
        kind = f"the {which} encoder {quote(encoder)}, which runs only in TensorFlow"
    else:
        return
    raise SanaError(
        f"{run.path} holds {kind}. A wheel holds a classifier from the preset default, fast or "
        "accurate; train one of those, or use `sana serve`."
    )


def _check_enough(run: RunFolder, texts: list[str]) -> None:
    if not texts:
        raise SanaError(
            f"{run.path} keeps none of its texts, so --int8 cannot be checked on them; train it "
            "again, or package it without --int8."
        )
    if len(texts) < _FEW_TEXTS:
        events.warn(f"--int8 can be checked on only {count(len(texts), 'text')}.")


def _stored_texts(run: RunFolder, version: int) -> list[str]:
    judged = [answer.text for answer in VersionData.read(run.record_folder(version)).judged]
    return judged + [row.text for row in labelled_rows(run, version) + stored_sample(run, version)]


def _sample(texts: list[str], most: int, characters: int = SAMPLE_CHARACTERS) -> list[str]:
    sample = []
    for text in heapq.nsmallest(most, dict.fromkeys(texts), text_key):
        sample.append(text[:SAMPLE_CHARACTERS])
        if (characters := characters - len(sample[-1])) < 0:
            break
    return sample
