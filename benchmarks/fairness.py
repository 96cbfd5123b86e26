"""How long a sentence waits while the embedded server answers the largest legal requests.

Usage: python benchmarks/fairness.py RUN DATA_FILE
"""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice

import numpy as np
import requests
from machine import describe
from served import Served, served

import sana
from sana.corpus.reading.reader import Reader

ROWS, CHARACTERS = 1024, 16_600_000
SENTENCE = "The first hour drags, but the two leads make it a warm and funny film."


def ask(server: Served, body: bytes) -> tuple[int, float]:
    started = time.perf_counter()
    with requests.post(f"{server.urls[0]}/v1/models/sana:predict", body, stream=True) as reply:
        for _ in reply.iter_content(1 << 20):
            pass
    return reply.status_code, time.perf_counter() - started


def beside(server: Served, texts: list[str]) -> str:
    body = json.dumps({"signature_name": "explain", "instances": texts}).encode()
    waits, peak = [], 0.0
    with ThreadPoolExecutor(1) as pool, sana.connect(server.urls[0], retries=0) as client:
        large = pool.submit(ask, server, body)
        while not large.done():
            started = time.perf_counter()
            client.predict([SENTENCE])
            waits.append(time.perf_counter() - started)
            peak = max(peak, server.resident_mb())
            time.sleep(0.02)
    (status, seconds), longest = large.result(), max(waits)
    wait = f"{np.median(waits):.2f} | {longest:.2f} ({longest / seconds:.0%})"
    return f"{status} | {seconds:.1f} | {wait} | {peak / 1000:.1f}"


def main(run: str, data: str) -> None:
    texts = [row.text for row in islice(Reader(data, labelled=False), 2000)]
    plain = " ".join(texts).encode("ascii", "ignore").translate(None, b'"\\').decode()
    whole, size = "".join(islice(cycle(" ".join(plain.split())), CHARACTERS)), CHARACTERS // ROWS
    largest = {
        "1,024 texts": [whole[row * size :][:size] for row in range(ROWS)],
        "One text": [whole],
        "One text of `!`": ["!" * CHARACTERS],
    }
    columns = ["16 MiB as", "Status", "Seconds", "A sentence: median", "Longest", "Peak GB"]
    print(f"{describe()}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    with served(run) as server:
        for name, request in largest.items():
            print(f"| {name} | {beside(server, request)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
