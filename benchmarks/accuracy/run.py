"""Prints the tables of docs/results.md.

Usage: python benchmarks/accuracy/run.py DATA_FOLDER NLTK_CORPORA WORK_FOLDER [--only TABLE ...]

Each finished case is saved in WORK_FOLDER and is not run again. The tables with seconds need the
machine to themselves.
"""

import argparse
import re
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import cases
import word_lists
from sets import Sets

from sana.studies.saved_runs import SavedRuns

MAIN = ["sst2", "20ng", "yelp-hat", "20ng-all", "imdb"]
OTHERS = ["trec", "knbc", "mac-morpho"]
TABLES: dict[str, dict[str, Callable[[Sets], dict]]] = {
    "offline": {name: partial(cases.offline, name=name) for name in MAIN},
    "elsewhere": {
        f"{name}{', few rows' * bool(rows)}": partial(cases.elsewhere, name=name, rows=rows)
        for name, rows in [*product(OTHERS, [None]), *product(MAIN + OTHERS, [300])]
    },
    "entities": {lexicon: partial(cases.entities, lexicon=lexicon) for lexicon in ("none", "ner")},
    "shortcut": {
        "Planted": partial(cases.shortcut, ignored=False),
        "Planted and ignored": partial(cases.shortcut, ignored=True),
    },
    "multi-label": {"reuters": cases.multi_label},
    "word-lists": {
        f"{name} {rows} {seed}": partial(word_lists.paired_run, source=name, rows=rows, seed=seed)
        for seed, name, rows in product(range(5), word_lists.OTHER_DOMAIN, (200, 500))
    },
}


def print_table(title: str, rows: dict[str, dict]) -> None:
    columns = list(next(iter(rows.values())))
    print(f"\n| {' | '.join([title, *columns])} |\n{'|---' * (len(columns) + 1)}|")
    for name, row in rows.items():
        cells = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row.values())
        print(f"| {' | '.join([name, *cells])} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "corpora", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--only", nargs="+", choices=TABLES, default=list(TABLES))
    arguments = parser.parse_args()
    sets = Sets(arguments.data, arguments.corpora)
    saved = SavedRuns(arguments.work)
    for title in arguments.only:
        rows = {
            name: saved.result(f"{title}-{re.sub('[ ,]+', '-', name)}", partial(case, sets))
            for name, case in TABLES[title].items()
        }
        is_paired = title == "word-lists"
        print_table(title, word_lists.summary(list(rows.values())) if is_paired else rows)


if __name__ == "__main__":
    main()
