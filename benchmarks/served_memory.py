"""Peak memory of an export under the largest batches that `batching.config` lets TF Serving form.

Usage: python benchmarks/served_memory.py DATA_FOLDER [--classes 4 500] [--words 100000]
It loads a `fast` model through a TF1 session, as TF Serving does, and runs two batches at once.
"""

import argparse
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path

from machine import describe, measure


def serve(run: Path, text: Path) -> None:
    import tensorflow as tf
    import tensorflow_text  # noqa: F401

    config = (run / "deploy/batching.config").read_text()
    rows, threads = (
        int(re.search(rf"{name} {{ value: (\d+)", config)[1])
        for name in ("max_execution_batch_size", "num_batch_threads")
    )
    overlapping = tf.compat.v1.ConfigProto(inter_op_parallelism_threads=2 * threads)
    with tf.compat.v1.Session(graph=tf.Graph(), config=overlapping) as session:
        loaded = tf.compat.v1.saved_model.load(session, ["serve"], str(run / "serving/1"))
        signature = loaded.signature_def["explain_all"]
        outputs = {name: output.name for name, output in signature.outputs.items()}
        feed = {signature.inputs["text"].name: [text.read_text()] * rows}
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(lambda _: session.run(outputs, feed), range(threads)))


def main() -> None:
    import sana
    from sana.corpus.reading.reader import Reader

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--classes", type=int, nargs="+", default=[4, 500])
    parser.add_argument("--words", type=int, default=100_000)
    arguments = parser.parse_args()
    texts = [row.text for row in islice(Reader(arguments.data / "agnews/train.jsonl.gz"), 5000)]
    print(f"{describe()}\n\n| Classes | Seconds | Peak GB |\n|---|---|---|", flush=True)
    for classes in arguments.classes:
        with tempfile.TemporaryDirectory() as scratch:
            run, text = Path(scratch, "run"), Path(scratch, "text")
            # Only the model's size matters here, so the labels are arbitrary.
            labels = [f"class {number % classes}" for number in range(1000)]
            settings = {"data.folds": 1, "adaptation.rounds": 0}
            fitted = sana.Classifier(preset="fast", settings=settings).fit(texts[:1000], labels)
            fitted.save(run, force=True)
            text.write_text(" ".join(islice(cycle(" ".join(texts).split()), arguments.words)))
            seconds, peak = measure(sys.executable, __file__, "--serve", run, text)
        print(f"| {classes} | {seconds:.0f} | {peak:.2f} |", flush=True)


if __name__ == "__main__":
    serve(*map(Path, sys.argv[2:])) if sys.argv[1:2] == ["--serve"] else main()
