"""Publish an earlier version again."""

from argparse import ArgumentParser, Namespace

from sana import api
from sana.cli import flags


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help=flags.RUN)
    parser.add_argument("--to", type=int, metavar="VERSION", help="default: the one before")


def handle(arguments: Namespace) -> None:
    print(f"Published version {api.rollback(arguments.run, to=arguments.to)}.")
