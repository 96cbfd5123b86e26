"""Rewrites the tables and figures of docs/reproduction.md.

Each finished run is saved in benchmarks/paper/results, and its model in WORK. A saved run is not
run again, so delete its file to repeat it.
"""

import argparse
import logging
from functools import partial
from pathlib import Path

import figures
import tables
from bench import Bench

HERE = Path(__file__).parent
DOCS = HERE.parent.parent / "docs"
PARTS = {
    "table-1": tables.table_1,
    "table-2": tables.table_2,
    "thresholds": tables.thresholds,
    "two-layers": tables.two_layers,
    "table-3": tables.table_3,
    "figure-1": partial(figures.figure_1, docs=DOCS),
    "figure-2": partial(figures.figure_2, docs=DOCS),
    "table-4": tables.table_4,
    "explanations": tables.explanations,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("vectors", type=Path, help="a word2vec file")
    parser.add_argument("work", type=Path, help="a folder for the models")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--runs", default="", metavar="REGEX", help="start only runs so named")
    parser.add_argument("--peers", type=Path, default="peers/bin/python", help="has LIME and SHAP")
    given = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("sana").setLevel(logging.INFO)
    bench = Bench(given.data, given.vectors, given.work, HERE / "results", given.runs, given.peers)
    page = DOCS / "reproduction.md"
    for name in given.only:
        print(text := PARTS[name](bench), end="\n\n", flush=True)
        before, marker, rest = page.read_text("utf-8").partition(f"<!-- {name} -->\n")
        page.write_text(f"{before}{marker}{text}\n{rest[rest.index('<!-- end') :]}", "utf-8")


if __name__ == "__main__":
    main()
