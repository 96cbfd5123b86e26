"""The flags that several commands share, and the options that they stand for."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from dataclasses import fields
from typing import Any

from sana.core.presets import PRESETS, TASKS
from sana.corpus.reading.options import FORMATS, ReadOptions

DATA = (
    "a file (CSV, TSV, JSON, xlsx, Parquet, fastText), a folder of shards or of class folders, "
    "or tfds:NAME"
)
LEXICON = (
    "a word list or glossary, or vader, sentiwordnet, opinion, ner, distill, rationales or none"
)
RUN = "a folder that `sana train` wrote"


def add_reading(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading data (worked out from the file when left out)")
    for roles in (["text", "source"], ["label", "target"], ["id"], ["rationale"]):
        names = [f"--{role}-column" for role in roles]
        several = "; several are joined by commas" if len(roles) > 1 else ""
        group.add_argument(
            *names, metavar="COLUMN", help=f"a name, a dotted path or a position from 1{several}"
        )
    group.add_argument(
        "--weak-label-column",
        metavar="A,B",
        help="columns of guesses, from rules or models, to learn from and never to score on",
    )
    group.add_argument("--weight-column", metavar="COLUMN", help="how many rows each counts as")
    group.add_argument("--encoding", help="such as utf-8, cp1252 or gb18030")
    group.add_argument("--format", choices=FORMATS)
    group.add_argument("--delimiter", help='one character, or "tab"')
    group.add_argument("--header", action=BooleanOptionalAction, help="is row 1 names?")
    group.add_argument(
        "--header-rows", type=int, metavar="N", help="the rows of a header; the first holds names"
    )
    group.add_argument(
        "--lexicon-column",
        metavar="COLUMN",
        help="the columns of a word list to read, joined by commas, with the entries first",
    )
    group.add_argument("--sheet", help="the sheet of a workbook")
    group.add_argument(
        "--multi-label",
        action=BooleanOptionalAction,
        help="a text may have any number of labels, as a list or parted by | ; or ,",
    )


def add_data(parser: ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=DATA)
    parser.add_argument("--task", choices=TASKS, help="seq2seq reads source and target columns")


def add_validation(parser: ArgumentParser) -> None:
    parser.add_argument("--validation", metavar="DATA", help="rows to judge on, and never train on")
    parser.add_argument("--unlabelled", metavar="DATA", help="more texts, without labels")
    add_classes(parser)
    parser.add_argument(
        "--rename",
        action="append",
        metavar="OLD=NEW",
        help="give a class a new name; two classes with one new name are merged",
    )


def add_classes(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--classes",
        metavar="A,B|FILE",
        help="names, or a table, JSON or YAML file of classes and their descriptions",
    )


def add_settings(parser: ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, metavar="N")
    parser.add_argument("--config", metavar="FILE.toml", help="settings; see docs/configuration.md")
    parser.add_argument(
        "--set", action="append", default=[], metavar="section.key=value", help="one setting"
    )


def add_training(parser: ArgumentParser, force: str = "publish a model that fails a check") -> None:
    add_data(parser)
    parser.add_argument("--test", metavar="DATA", help="rows to score the finished model on")
    parser.add_argument("--lexicon", metavar="L", help=f"{LEXICON}; by default, the --from run's")
    parser.add_argument(
        "--vectors", metavar="FILE", help="word2vec, GloVe or fastText .vec vectors"
    )
    parser.add_argument(
        "--from", dest="start_from", metavar="RUN", help="train on from this run's latest model"
    )
    parser.add_argument("--preset", default="default", help=", ".join(PRESETS))
    add_settings(parser)
    parser.add_argument("--force", action="store_true", help=force)
    add_reading(parser)


def read_options(arguments: Namespace) -> ReadOptions:
    return ReadOptions(**{f.name: getattr(arguments, f.name) for f in fields(ReadOptions)})


def training_options(arguments: Namespace) -> dict[str, Any]:
    from sana.core.settings import parse_assignments

    names = ("test", "lexicon", "vectors", "preset", "seed", "config", "force", "start_from")
    task = {"task": arguments.task} if arguments.task else {}
    settings = parse_assignments(arguments.set) | task
    options = {
        n: getattr(arguments, n)
        for n in [*names, "validation", "unlabelled", "classes", "rename"]
        if n in arguments
    }
    return options | {"settings": settings, "read": read_options(arguments)}
