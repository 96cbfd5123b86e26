"""Runs work on shards as a Beam transform."""

import argparse
import functools
import pickle
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

import apache_beam as beam
import tensorflow as tf

from sana.core.errors import SanaError
from sana.core.extras import require_extra
from sana.training.workers import Result, Shard, Workers

_POLL_SECONDS = 0.05
# By folder. Workers inside the step's own process share its model, and build no second one.
_OWN_WORK: dict[str, Callable] = {}


def beam_options(given: Sequence[str]) -> list[str]:
    """Adds a runner on this machine, unless one is given. A recent Beam would download its own.

    Dask's runner has no side inputs, file reads or DoFn setup, so TFX's stock steps stay here.
    """
    if (rest := _besides_dask(given)) is not None:
        given = [option for option in rest if not option.startswith("--dask_")]
    if any(option.startswith("--runner") for option in given):
        return list(given)
    runner = "--runner=apache_beam.runners.portability.fn_api_runner.FnApiRunner"
    # With no image named, each stock step spends seconds on packing TFX, and leaves the copy.
    return [runner, "--sdk_container_image=unused", *given]


def _besides_dask(given: Sequence[str]) -> list[str] | None:
    """Returns the options besides --runner, if that is Dask's."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--runner", nargs="?", default="", const="")
    found, rest = parser.parse_known_args(given)
    return rest if found.runner.lower().endswith(("dask", "daskrunner")) else None


@contextmanager
def _pipeline(given: Sequence[str]) -> Iterator[beam.Pipeline]:
    if _besides_dask(given) is None:
        with beam.Pipeline(argv=beam_options(given)) as pipeline:
            yield pipeline
        return
    require_extra("dask", "DaskRunner")
    from apache_beam.runners.dask.dask_runner import DaskRunner

    # It would hand every option to Dask's client, which refuses the others, and never close it.
    options = [option for option in given if option.startswith("--dask_")]
    yield (pipeline := beam.Pipeline(DaskRunner(), argv=options))
    result = pipeline.run()
    with result.client:
        result.wait_until_finish()


class BeamWorkers(Workers):
    """Passes work, shards and results through a folder under `uri`, which the workers must reach.

    Beam's own elements are only the shards' numbers, since a runner limits their size.
    """

    def __init__(self, options: Sequence[str], uri: str):
        self._options, self._uri = options, uri

    def each(
        self,
        name: str,
        work: Callable[[Shard], Result],
        shards: Iterable[Shard],
        take: Callable[[Result], object],
    ) -> None:
        rest = iter(shards)
        if len(first := list(islice(rest, 2))) < 2:  # Not worth starting workers for.
            return super().each(name, work, first, take)
        folder, ended = f"{self._uri}/shards-{uuid.uuid4().hex}", threading.Event()
        tf.io.gfile.makedirs(folder)
        _OWN_WORK[folder] = work
        try:
            _save(f"{folder}/work", work)
            for count, shard in enumerate(chain(first, rest), 1):
                _save(f"{folder}/shard-{count - 1}", shard)
            # Beam gets the main thread, where its portable runners set signal handlers.
            with ThreadPoolExecutor(1) as pool:
                collected = pool.submit(_collect, folder, count, take, ended)
                try:
                    with _pipeline(self._options) as pipeline:
                        pipeline | beam.Create(range(count)) | name >> beam.Map(_work_on, folder)
                finally:
                    ended.set()
            collected.result()
        finally:
            del _OWN_WORK[folder]
            tf.io.gfile.rmtree(folder)


def _work_on(number: int, folder: str) -> None:
    work = _OWN_WORK.get(folder) or _sent_work(folder)
    try:
        result = work(_load(f"{folder}/shard-{number}"))
    except SanaError as error:  # Beam would bury its message in a traceback.
        result = error
    # A runner may try a shard twice at once.
    _save(unfinished := f"{folder}/{uuid.uuid4().hex}", result)
    tf.io.gfile.rename(unfinished, f"{folder}/result-{number}", overwrite=True)


@functools.lru_cache(maxsize=1)
def _sent_work(folder: str) -> Callable:
    return _load(f"{folder}/work")


def _collect(folder: str, count: int, take: Callable, ended: threading.Event) -> None:
    for number in range(count):
        path = f"{folder}/result-{number}"
        while not tf.io.gfile.exists(path) and not ended.wait(_POLL_SECONDS):
            pass
        if isinstance(result := _load(path), SanaError):
            raise result
        tf.io.gfile.remove(path)
        take(result)


def _save(path: str, value: object) -> None:
    with tf.io.gfile.GFile(path, "wb") as stream:
        pickle.dump(value, stream, protocol=4)  # GFile cannot write the buffers of protocol 5.


def _load(path: str) -> Any:
    with tf.io.gfile.GFile(path, "rb") as stream:
        return pickle.loads(stream.read())
