"""The embedded server's resident memory as one version follows another.

Usage: python benchmarks/swaps.py RUN [SWAPS]
"""

import sys
import time

from machine import describe
from served import served

import sana

SETTLING_SECONDS = 2.5  # The server frees the old version at its next look for a new one.


def main(run: str, swaps: str = "20") -> None:
    print(f"{describe()}\nMB after each swap:", end=" ")
    with served(run) as server, sana.connect(server.urls[0], retries=0) as client:
        for swap in range(int(swaps) + 1):
            version = server.publish_again() if swap else server.run.latest()
            while server.version() != version:
                time.sleep(0.2)
            client.predict(["A warm, funny film."] * 8)
            time.sleep(SETTLING_SECONDS)
            print(f"{server.allocated_mb():.0f}", end=" ", flush=True)
    print()


if __name__ == "__main__":
    main(*sys.argv[1:])
