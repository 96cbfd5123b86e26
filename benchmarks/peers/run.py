"""Measures SANA beside its peers, and prints tables for docs/results.md and docs/performance.md.

Each finished measurement is saved in RESULTS and is not taken again. Delete RESULTS/sana-* to
repeat only ours. The tables with times need the machine to themselves.
"""

import argparse
import sys
from contextlib import closing
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))  # For machine.py and paper/.

import hard_cases
import meanings
import parts
import weak
from machine import describe
from sides import Sides

PARTS = {
    "few": parts.few,
    "unlabelled": parts.few_with_unlabelled,
    "controls": parts.controls,
    "uneven": hard_cases.uneven,
    "unlabelled-class": hard_cases.unlabelled_class,
    "descriptions": meanings.descriptions,
    "other": meanings.other,
    "unfamiliar": meanings.unfamiliar_texts,
    "weak": weak.weak_labels,
    "vader": hard_cases.vader,
    "position": hard_cases.position,
    "intervals": hard_cases.reported_intervals,
    "setfit": parts.setfit,
    "all-rows": parts.all_rows,
    "evidence": parts.evidence,
    "speed": parts.speed,
}
COUNTS = {
    "--seeds": (3, "samples of each set"),
    "--setfit-seeds": (1, "setfit: samples of each set"),
    "--setfit-iterations": (20, "setfit: SetFit's pairs of each kind for a row"),
    "--texts": (300, "evidence: texts to explain"),
    "--lime-texts": (20, "evidence: texts for LIME to explain"),
    "--lime-samples": (500, "evidence: LIME's samples a text; its own default is 5,000"),
    "--max-rows": (None, "cut every split short, for a quick trial"),
    "--max-test-rows": (None, "score only this many test rows"),
}


def print_table(title: str, rows: dict[str, dict]) -> None:
    def cell(value: object) -> str:
        return {float: "{:.1f}", int: "{:,}"}.get(type(value), "{}").format(value)

    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    print(f"\n| {' | '.join([title, *columns])} |\n{'|---' * (len(columns) + 1)}|")
    for name, row in rows.items():
        print(f"| {' | '.join([name, *(cell(row.get(c, '')) for c in columns)])} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA", help="the folder of data sets")
    parser.add_argument("results", type=Path, metavar="RESULTS")
    parser.add_argument("--peer-python", type=Path, help="has peer-requirements.txt")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--sets", nargs="+", help="in place of a part's usual ones")
    parser.add_argument(
        "--sizes", nargs="+", type=int, default=[0, 2, 8, 64], help="for unlabelled"
    )
    parser.add_argument("--presets", nargs="+", default=["default"], help="for all-rows")
    parser.add_argument("--set", action="append", default=[], metavar="section.key=value")
    for flag, (default, purpose) in COUNTS.items():
        parser.add_argument(flag, type=int, default=default, metavar="N", help=purpose)
    options = parser.parse_args()
    print(describe())
    with closing(Sides(options)) as sides:
        for name in options.only:
            for table in PARTS[name](sides):
                print_table(*table)


if __name__ == "__main__":
    main()
