"""Starts a Dask cluster of worker processes on loopback, and prints the Beam options that use it.

Usage: python scripts/dask_cluster.py [--workers 2] [--port 8786]
It needs the `dask` extra, and runs until it is stopped.
"""

import argparse
import signal
import sys

from distributed import LocalCluster


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--port", type=int, default=8786, help="0 takes any that is free")
    arguments = parser.parse_args()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit())
    with LocalCluster(
        n_workers=arguments.workers,
        threads_per_worker=1,
        host="127.0.0.1",
        scheduler_port=arguments.port,
        dashboard_address="127.0.0.1:0",
        memory_limit=0,  # Dask cannot spill a model, and would only restart its worker.
    ) as cluster:
        print(f"--runner=DaskRunner --dask_client_address={cluster.scheduler_address}", flush=True)
        while True:
            signal.pause()


if __name__ == "__main__":
    main()
