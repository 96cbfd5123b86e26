"""Sixteen clients on loopback for a minute, with a version swap and malformed requests.

Usage: python benchmarks/load.py RUN DATA_FILE
"""

import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import numpy as np
import requests
from machine import SANA, describe

import sana
from sana.core.run_folder import RunFolder
from sana.corpus.reading.reader import Reader
from sana.serving.publishing import publish

CLIENTS, SECONDS, MAX_REQUESTS = 16, 60, 100_000
MALFORMED = [b"{", b'{"instances": []}', b'{"instances": [1]}', b"\xff\xfe", b"[" * 5000]


def client(url: str, rest: str, texts: list[str], seed: int) -> tuple[list[float], int, list[int]]:
    """Returns the latencies, the failed valid requests, and the statuses of malformed ones."""
    generator, deadline = random.Random(seed), time.monotonic() + SECONDS
    latencies, failures, statuses = [], 0, []
    with sana.connect(url, retries=0) as model, requests.Session() as session:
        for _ in range(MAX_REQUESTS):
            started = time.monotonic()
            if started > deadline:
                break
            if generator.random() < 0.05:
                body = generator.choice(MALFORMED)
                statuses.append(session.post(f"{rest}/v1/models/sana:predict", body).status_code)
                continue
            try:
                model.predict([generator.choice(texts)])
                latencies.append(time.monotonic() - started)
            except sana.SanaError:
                failures += 1
    return latencies, failures, statuses


def main(source: str, data: str) -> None:
    import tensorflow  # noqa: F401  The gRPC stubs need it; this keeps it off the clock.

    texts = [row.text for row in islice(Reader(data, labelled=False), 2000)]
    with tempfile.TemporaryDirectory() as scratch:
        skipped = shutil.ignore_patterns("pipeline")
        run = RunFolder(shutil.copytree(source, Path(scratch, "run"), ignore=skipped))
        command = [SANA, "serve", run.path, "--embedded", "--rest-port", "0", "--grpc-port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                urls = re.findall(r"\w+://127\.0\.0\.1:\d+", server.stdout.readline())
                with ThreadPoolExecutor(CLIENTS) as pool:
                    jobs = [
                        pool.submit(client, urls[n % 2], urls[0], texts, n) for n in range(CLIENTS)
                    ]
                    time.sleep(SECONDS / 3)
                    old = run.latest()
                    new = publish(
                        run, run.model(old), None, run.record_folder(old), run.record(old)
                    )
                served = requests.get(f"{urls[0]}/v1/models/sana/metadata").json()["model_spec"]
            finally:
                server.terminate()
    latencies, failures, statuses = zip(*(job.result() for job in jobs), strict=True)
    latencies, statuses = np.concatenate(latencies), np.concatenate(statuses)
    p50, p99 = 1000 * np.percentile(latencies, [50, 99])
    print(describe())
    print(f"{len(latencies):,} valid requests answered, {sum(failures)} failed")
    print(f"{len(statuses):,} malformed requests, {np.sum(statuses == 400):,} answered with 400")
    print(f"{len(latencies) / SECONDS:.0f} requests a second, p50 {p50:.0f} ms, p99 {p99:.0f} ms")
    print(f"Version {old} at the start, {served['version']} at the end")
    sys.exit(sum(failures) > 0 or served["version"] != str(new) or not np.all(statuses == 400))


if __name__ == "__main__":
    main(*sys.argv[1:])
