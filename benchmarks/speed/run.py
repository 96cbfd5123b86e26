"""Times SANA beside its peers. Each ratio is a median over interleaved runs, after a warm-up.

Usage: python benchmarks/speed/run.py DATA_FOLDER PEER_PYTHON [--presets ...] [--only WORK ...]
"""

import argparse
import sys
import tempfile
from itertools import product
from pathlib import Path
from statistics import median

from prepare import prepare
from protocol import Contestant, Problem

import sana

TIMED_ROWS = {"sst2": 1600, "imdb": 512}
PRESETS = ["paper", "offline"]
PEAK_OPERATIONS = 2 * 2048**3
# Each group runs in turn, and every entry is compared with its first.
GROUPS = {
    "epoch": [("SANA", "epoch"), ("Keras", "epoch"), ("PyTorch", "epoch"), ("peers", "peak")],
    "sweep": [("SANA", "forward"), ("SANA", "sweep"), ("SANA", "literal")],
    "explain": [("SANA", "serving_default"), ("SANA", "explain")],
    "batch": [("SANA", "batch"), ("PyTorch", "batch"), ("peers", "batch")],
    "single": [("SANA", "single"), ("PyTorch", "single"), ("peers", "single")],
    "explainers": [("SANA", "explain_one"), ("peers", "lime"), ("peers", "shap")],
}


def useful_operations(problem: Problem) -> float:
    """The products that the equations ask for on real words, forward and backward."""
    size, hidden, attention = (
        problem.settings[f"model.{name}_size"] for name in ("embedding", "hidden", "attention")
    )
    per_word = 2 * 3 * hidden * (size + hidden) + 2 * hidden * attention
    return 3 * 2 * per_word * float(problem.lengths.sum())


def compare(name: str, folder: Path, peer_python: str, groups: list[str], repeats: int) -> None:
    scripts = {
        "SANA": (sys.executable, "ours.py"),
        "Keras": (sys.executable, "stock_keras.py"),
        "PyTorch": (peer_python, "pytorch.py"),
        "peers": (peer_python, "other_peers.py"),
    }
    model = sana.load(folder / "model").probabilities
    needed = dict.fromkeys(who for group in groups for who, _ in GROUPS[group])
    running = {who: Contestant(*scripts[who], folder, model) for who in needed}
    for group in groups:
        entries = GROUPS[group]
        runs = [[running[who].time(work) for who, work in entries] for _ in range(repeats + 1)][1:]
        for index, (who, work) in enumerate(entries):
            seconds = median(run[index] for run in runs)
            ratio = f"{median(run[index] / run[0] for run in runs):.2f}"
            if work == "peak":
                peak = PEAK_OPERATIONS / min(run[index] for run in runs) / 1e9
                ours = useful_operations(Problem(folder)) / median(run[0] for run in runs) / 1e9
                ratio = f"{ours:.0f} of {peak:.0f} GFLOP/s, {ours / peak:.0%}"
            cells = [name, who, work, f"{seconds:.4f}", ratio, f"{running[who].peak:.2f}"]
            print(f"| {' | '.join(cells)} |", flush=True)
    for contestant in running.values():
        contestant.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("peer_python")
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--presets", nargs="+", choices=PRESETS, default=PRESETS)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    print("| Data | Who | Work | Seconds | Ratio to the group's first | Peak GB so far |")
    print("|---|---|---|---|---|---|")
    for kind, (name, rows) in product(arguments.presets, TIMED_ROWS.items()):
        preset = f"paper-{name}" if kind == "paper" else kind
        groups = [group for group in arguments.only if group != "explainers" or name == "imdb"]
        with tempfile.TemporaryDirectory() as folder:
            prepare(arguments.data / name, preset, rows, Path(folder))
            compare(
                f"{name}, {kind}", Path(folder), arguments.peer_python, groups, arguments.repeats
            )


if __name__ == "__main__":
    main()
