"""Sixteen clients on loopback for a minute, with a version swap and malformed requests.

Usage: python benchmarks/load.py RUN DATA_FILE
"""

import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import requests
from machine import describe
from served import served

import sana
from sana.corpus.reading.reader import Reader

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
    with served(source) as server:
        urls, old = server.urls, server.version()
        with ThreadPoolExecutor(CLIENTS) as pool:
            jobs = [pool.submit(client, urls[n % 2], urls[0], texts, n) for n in range(CLIENTS)]
            time.sleep(SECONDS / 6)
            new = server.publish_again()
        last = server.version()
    latencies, failures, statuses = zip(*(job.result() for job in jobs), strict=True)
    latencies, statuses = np.concatenate(latencies), np.concatenate(statuses)
    p50, p99 = 1000 * np.percentile(latencies, [50, 99])
    print(describe())
    print(f"{len(latencies):,} valid requests answered, {sum(failures)} failed")
    print(f"{len(statuses):,} malformed requests, {np.sum(statuses == 400):,} answered with 400")
    print(f"{len(latencies) / SECONDS:.0f} requests a second, p50 {p50:.0f} ms, p99 {p99:.0f} ms")
    print(f"Version {old} at the start, {last} at the end")
    sys.exit(sum(failures) > 0 or last != new or not np.all(statuses == 400))


if __name__ == "__main__":
    main(*sys.argv[1:])
