"""Times `sana train --runner direct` against TFX on 3,000 AG News texts, and compares the models.

Both train the default model, with the set's word list.

Usage: python benchmarks/runners.py DATA_FOLDER [RUNS]
It exits with 1 if the models differ, or if the direct runner takes over 0.7 of TFX's time.
"""

import json
import sys
import tempfile
from pathlib import Path
from statistics import median

from machine import SANA, describe, measure

from sana.core.config import Config
from sana.core.run_folder import RunFolder
from sana.corpus.reading.reader import Reader
from sana.models.encoders.transformer.checkpoint import fetch_checkpoint
from sana.serving.model_info import read_info
from sana.studies.trials import sample

ROWS, TARGET = 3000, 0.7


def main(data: Path, runs: int) -> bool:
    print(describe())
    fetch_checkpoint(Config().model.pretrained)  # No timed run downloads it.
    rows = sample(list(Reader(data / "agnews/train.jsonl.gz")), ROWS, 0)
    seconds: dict[str, list[float]] = {"tfx": [], "direct": []}
    model_ids = set()
    words = data / "agnews/words.tsv"
    with tempfile.TemporaryDirectory() as scratch:
        train = Path(scratch, "train.jsonl")
        train.write_text(
            "".join(json.dumps({"text": r.text, "label": r.label}) + "\n" for r in rows)
        )
        for number in range(runs):
            for runner, times in seconds.items():
                run = RunFolder(Path(scratch, f"{runner}-{number}"))
                flags = "--lexicon", words, "--out", run.path, "--runner", runner
                taken, peak = measure(SANA, "train", train, *flags)
                times.append(taken)
                model_ids.add(read_info(run.model(1))["model_id"])
                print(f"{runner}: {taken:.1f} s, {peak:.1f} GB", flush=True)
    share = median(seconds["direct"]) / median(seconds["tfx"])
    print(f"The direct runner takes {share:.2f} of TFX's time (medians of {runs}).")
    print(f"The models are {'the same' if len(model_ids) == 1 else 'different'}.")
    return len(model_ids) == 1 and share <= TARGET


if __name__ == "__main__":
    sys.exit(0 if main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 3) else 1)
