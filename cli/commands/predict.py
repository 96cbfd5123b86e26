"""Answer for texts, and show the words behind each answer."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from sana import api
from sana.cli import flags, prediction_io
from sana.cli.quiet import quiet_tensorflow
from sana.core.errors import SanaError
from sana.core.run_folder import model_folder
from sana.serving.model_info import has_pairs, read_info
from sana.serving.runtime.translation import Translation

# What a run, or a SavedModel copied out of one, cannot do without.
_MODEL_FILES = (
    "sana-run.json",
    "serving",
    "records",
    "saved_model.pb",
    "variables",
    "assets.extra",
)


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "run", metavar="RUN", nargs="?", help=f"{flags.RUN}; left out with --server"
    )
    parser.add_argument("texts", metavar="TEXT", nargs="*")
    parser.add_argument(
        "--input", metavar="DATA", help=f"{flags.DATA}; plain lines; - for standard input"
    )
    parser.add_argument("--output", metavar="FILE", help="a .csv or .tsv table, else JSON Lines")
    parser.add_argument("--json", action="store_true", help="one JSON object for each text")
    parser.add_argument("--all-classes", action="store_true", help="evidence for every class")
    parser.add_argument("--greedy", action="store_true", help="an encoder-decoder with no beam")
    parser.add_argument("--server", metavar="URL", help="http://HOST:8501 or grpc://HOST:8500")
    flags.add_reading(parser)


def handle(arguments: Namespace) -> None:
    run, texts = arguments.run, arguments.texts
    if arguments.server and run is not None and not Path(run[:200], "serving").is_dir():
        texts = [run, *texts]
    elif run is None and not arguments.server:
        raise SanaError("Name the model: give a RUN folder, or --server URL.")
    source = arguments.input or (None if texts else "-")
    model_files = [Path(run, name) for name in _MODEL_FILES] if not arguments.server else []
    output = prediction_io.checked_output(arguments.output, source, *model_files)
    with quiet_tensorflow():
        client = api.connect(arguments.server) if arguments.server else None
    folder = None if client else model_folder(Path(run))
    pairs, classes = _kind(client, folder)
    options = prediction_io.asked_options(arguments, pairs)
    read = flags.read_options(arguments)
    with prediction_io.input_rows(texts, arguments.input, read, pairs, folder) as rows:
        with quiet_tensorflow():
            model = api.load(folder) if folder else client
        answers = prediction_io.predicted(model, rows, options, classes)
        prediction_io.write(answers, output, arguments.json, pairs)


def _kind(client: Any, folder: Path | None) -> tuple[bool, int]:
    """Returns whether the model is an encoder-decoder, and how many classes it has."""
    if folder:
        info = read_info(folder)
        return has_pairs(info), len(info.get("classes", ()))
    (answer,) = client.predict([""])
    return (True, 0) if isinstance(answer, Translation) else (False, len(answer.probabilities))
