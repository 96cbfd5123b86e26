"""Predict for millions of texts as a Beam job, from files to a folder of files."""

import functools
import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from sana import api
from sana.cli import flags, prediction_io
from sana.cli.quiet import quiet_tensorflow
from sana.core import events
from sana.core.errors import SanaError, count
from sana.core.extras import require_extra
from sana.core.files import digest
from sana.core.run_folder import model_folder
from sana.corpus.reading.reader import Reader
from sana.corpus.reading.row import Row
from sana.pipeline.batch_prediction import Shard, check_output_folder, predict_in_shards
from sana.runs.reading import reading_for
from sana.serving.model_info import has_pairs, read_info
from sana.serving.runtime.prediction import warn_of_blanks


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help=flags.RUN)
    parser.add_argument("data", metavar="DATA", help=f"{flags.DATA}; plain lines")
    parser.add_argument("--out", required=True, metavar="DIR", help="a new or empty folder")
    parser.add_argument("--output-format", choices=["jsonl", "csv", "tsv"], default="jsonl")
    parser.add_argument("--all-classes", action="store_true", help="evidence for every class")
    parser.add_argument("--greedy", action="store_true", help="an encoder-decoder with no beam")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--workers", type=int, metavar="N", help="processes on this machine (1)")
    where.add_argument("--beam-args", metavar="OPTIONS", help="as in --beam-args='--runner=...'")
    flags.add_reading(parser)


def handle(arguments: Namespace) -> None:
    require_extra("pipeline", "sana batch")
    model, out = model_folder(Path(arguments.run)), Path(arguments.out)
    info, beam_args = read_info(model), _beam_args(arguments)
    options = prediction_io.asked_options(arguments, has_pairs(info))
    check_output_folder(out)
    if out.resolve().is_relative_to(Path(arguments.data).resolve()):
        raise SanaError(f"--out {out} is inside the input; give a folder beside it.")
    kind: dict[str, Any] = {"labelled": False, "split": "test", "pairs": has_pairs(info)}
    read = reading_for(model, arguments.data, flags.read_options(arguments), **kind)
    rows = (reader := Reader(arguments.data, read, **kind)).with_places()
    if arguments.output_format != "jsonl":
        rows = _numbered(rows)
    first = list(islice(rows, 1))  # A bad file fails here, before anything is written.
    answering = _Answering(model.resolve(), info["model_id"], options)
    name, suffix = digest(info["model_id"], options), f".{arguments.output_format}"
    with quiet_tensorflow():
        totals = predict_in_shards(chain(first, rows), answering, name, out, suffix, beam_args)
    for notice in reader.notices:
        events.warn(notice)
    warn_of_blanks(totals["blank"])
    files = count(totals["files"], "file")
    print(f"Wrote {count(totals['rows'], 'prediction')} to {files} in {out}.")


def _numbered(rows: Iterator[tuple[Row, str]]) -> Iterator[tuple[Row, str]]:
    """A table numbers the rows that have no id, and the count must run on from file to file."""
    for number, (row, place) in enumerate(rows, 1):
        yield row._replace(id=str(number)) if row.id is None else row, place


def _beam_args(arguments: Namespace) -> list[str]:
    if arguments.workers in (None, 1):
        try:
            return shlex.split(arguments.beam_args or "")
        except ValueError as error:
            raise SanaError(f"--beam-args cannot be read ({error}); check its quotes.") from None
    if arguments.workers < 1:
        raise SanaError(f"--workers is {arguments.workers}; give 1 or more.")
    return ["--direct_running_mode=multi_processing", f"--direct_num_workers={arguments.workers}"]


@dataclass(frozen=True)
class _Answering:
    """Runs in a worker, which loads the model once."""

    model: Path
    model_id: str
    options: dict[str, bool]

    def __call__(self, shard: Shard, path: Path) -> dict[str, int]:
        model, info = _loaded(self.model, self.model_id), read_info(self.model)
        counts, rows = {"rows": 0, "blank": 0}, (row for row, _ in shard)

        def answers() -> Iterator[prediction_io.Answer]:
            classes = len(info.get("classes", ()))
            for row, answer in prediction_io.predicted(model, rows, self.options, classes):
                counts["rows"] += 1
                counts["blank"] += prediction_io.is_blank(answer)
                yield row, answer

        with events.without("note", "warning"):  # The job reports its totals.
            places = (place for _, place in shard)
            prediction_io.write(answers(), path, False, has_pairs(info), places)
        return counts


@functools.lru_cache(maxsize=1)
def _loaded(model: Path, model_id: str) -> Any:
    """A cluster's worker outlives a job, and may meet another model at the same path."""
    return api.load(model)
