"""Every command's flags."""

import argparse
from collections.abc import Callable, Sequence
from importlib import metadata
from typing import NoReturn

from sana.cli import commands
from sana.core.presets import PRESETS, TASKS
from sana.corpus.reading.options import FORMATS

_DATA = "a file (CSV, TSV, JSON, xlsx, Parquet, fastText), a folder of class folders, or tfds:NAME"
_LEXICON = (
    "a word list or glossary, or vader, sentiwordnet, opinion, ner, distill, rationales or none"
)
_RUN = "a folder that `sana train` wrote"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}; see `{self.prog} --help`.\n")


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="sana",
        description="A text classifier that you steer with a word list. It shows its evidence.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=metadata.version("sana-text"))
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, (summary, add_flags, handler) in _COMMANDS.items():
        command = subparsers.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.set_defaults(command=name, handler=handler)
        add_flags(command)
    if not argv or argv[0] != "predict":
        return parser.parse_args(argv)
    # Only intermixed parsing lets texts follow flags, and it mishandles "--".
    end = argv.index("--") if "--" in argv else len(argv)
    arguments = subparsers.choices["predict"].parse_intermixed_args(argv[1:end])
    arguments.texts += argv[end + 1 :]
    return arguments


def _reading(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading data (worked out from the file when left out)")
    for roles in (["text", "source"], ["label", "target"], ["id"], ["rationale"]):
        flags = [f"--{role}-column" for role in roles]
        group.add_argument(*flags, metavar="COLUMN", help="a name, or a position from 1")
    group.add_argument("--encoding", help="such as utf-8, cp1252 or gb18030")
    group.add_argument("--format", choices=FORMATS)
    group.add_argument("--delimiter", help='one character, or "tab"')
    group.add_argument("--header", action=argparse.BooleanOptionalAction, help="is row 1 names?")
    group.add_argument("--sheet", help="the sheet of a workbook")
    group.add_argument(
        "--multi-label",
        action=argparse.BooleanOptionalAction,
        help="a text may have any number of labels, parted by | ; or ,",
    )


def _data(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=_DATA)
    parser.add_argument("--task", choices=TASKS, help="seq2seq reads source and target columns")


def _training(
    parser: argparse.ArgumentParser, force: str = "publish a model that fails a check"
) -> None:
    _data(parser)
    parser.add_argument("--test", metavar="DATA", help="rows to score the finished model on")
    parser.add_argument("--lexicon", metavar="L", default="none", help=f"{_LEXICON} (the default)")
    parser.add_argument(
        "--vectors", metavar="FILE", help="word2vec, GloVe or fastText .vec vectors"
    )
    parser.add_argument(
        "--from", dest="start_from", metavar="RUN", help="train on from this run's latest model"
    )
    parser.add_argument("--preset", default="default", help=", ".join(PRESETS))
    parser.add_argument("--seed", type=int, metavar="N")
    parser.add_argument("--config", metavar="FILE.toml", help="settings; see docs/configuration.md")
    parser.add_argument(
        "--set", action="append", default=[], metavar="section.key=value", help="one setting"
    )
    parser.add_argument("--force", action="store_true", help=force)
    _reading(parser)


def _check(parser: argparse.ArgumentParser) -> None:
    _data(parser)
    parser.add_argument("--test", metavar="DATA", help="look for shared texts and unseen labels")
    parser.add_argument("--lexicon", metavar="L", help=_LEXICON)
    parser.add_argument("--against", metavar="RUN", help="report drift from this run's data")
    parser.add_argument("--json", action="store_true")
    _reading(parser)


def _validation(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--validation", metavar="DATA", help="rows to judge on, and never train on")


def _train(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", metavar="RUN", required=True, help="a new folder, or an earlier run"
    )
    _validation(parser)
    _training(parser)


def _study(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", metavar="DIR", required=True, help="a new folder, or an earlier study"
    )
    parser.add_argument("--seeds", type=int, default=5, metavar="N", help="runs of each arm (5)")
    parser.add_argument("--learning-curve", action="store_true", help="also train on fewer rows")
    parser.add_argument("--other-domain", metavar="DATA", help="a second test set")
    parser.add_argument("--faithfulness", action="store_true", help="test the explanations")
    parser.add_argument("--robustness", action="store_true", help="attack with English synonyms")
    parser.add_argument("--estimate-only", action="store_true", help="give the time, and stop")
    parser.add_argument("--json", action="store_true")
    _training(parser, force="has no effect, since a study publishes nothing")


def _predict(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", nargs="?", help=f"{_RUN}; left out with --server")
    parser.add_argument("texts", metavar="TEXT", nargs="*")
    parser.add_argument(
        "--input", metavar="DATA", help=f"{_DATA}; plain lines; - for standard input"
    )
    parser.add_argument("--output", metavar="FILE", help="a .csv or .tsv table, else JSON Lines")
    parser.add_argument("--json", action="store_true", help="one JSON object for each text")
    parser.add_argument("--all-classes", action="store_true", help="evidence for every class")
    parser.add_argument("--greedy", action="store_true", help="an encoder-decoder with no beam")
    parser.add_argument("--server", metavar="URL", help="http://HOST:8501 or grpc://HOST:8500")
    _reading(parser)


def _evaluate(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help=_RUN)
    parser.add_argument("data", metavar="DATA", help=_DATA)
    parser.add_argument("--json", action="store_true")
    _reading(parser)


def _rollback(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help=_RUN)
    parser.add_argument("--to", type=int, metavar="VERSION", help="default: the one before")


def _serve(parser: argparse.ArgumentParser) -> None:
    def port(text: str) -> int:
        return range(65536).index(int(text))

    parser.add_argument("run", metavar="RUN", help=_RUN)
    parser.add_argument("--rest-port", type=port, default=8501, metavar="N", help="default: 8501")
    parser.add_argument("--grpc-port", type=port, default=8500, metavar="N", help="default: 8500")
    parser.add_argument("--host", help="the embedded server's address; default: 127.0.0.1")
    parser.add_argument("--embedded", action="store_true", help="even if TF Serving is on PATH")


def _compile(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--image", required=True, help="an image built from our Dockerfile")
    parser.add_argument("--pipeline-root", required=True, metavar="URI", help="for artifacts")
    parser.add_argument("--output", required=True, metavar="FILE.yaml")
    parser.add_argument("--target", choices=["kubeflow", "vertex"], default="kubeflow")
    parser.add_argument("--gpus", type=int, default=1, metavar="N", help="per training step (1)")
    parser.add_argument("--gpu-type", help="default: nvidia.com/gpu, or NVIDIA_TESLA_T4 on Vertex")
    parser.add_argument("--volume", metavar="CLAIM:/PATH", help="a volume claim for every task")
    parser.add_argument("--out", metavar="RUN", help="a run on the volume, or gs:// on Vertex")
    _validation(parser)
    _training(parser)


_COMMANDS: dict[str, tuple[str, Callable, Callable]] = {
    "check": ("Report on labelled data before training.", _check, commands.check),
    "train": ("Train, adapt and publish a model.", _train, commands.train),
    "predict": (
        "Answer for texts, and show the words behind each answer.",
        _predict,
        commands.predict,
    ),
    "evaluate": ("Score the published model on labelled data.", _evaluate, commands.evaluate),
    "study": ("Find out whether a word list helps.", _study, commands.study),
    "serve": ("Serve a run over REST and gRPC.", _serve, commands.serve),
    "compile": (
        "Write the pipeline as a spec for Kubeflow or Vertex.",
        _compile,
        commands.compile_spec,
    ),
    "rollback": ("Publish an earlier version again.", _rollback, commands.rollback),
}
