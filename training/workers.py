"""Where work on shards runs. The pipeline's steps put Beam in this class's place."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Shard = TypeVar("Shard")
Result = TypeVar("Result")


class Workers:
    """Works on each shard in turn, in this process.

    So that other processes can too, work, shards and results must all be picklable. Shards are cut
    by the data alone, which keeps the results the same for any number of workers.
    """

    def each(
        self,
        name: str,
        work: Callable[[Shard], Result],
        shards: Iterable[Shard],
        take: Callable[[Result], object],
    ) -> None:
        """Hands each shard's result to `take`, in order and as soon as it is ready."""
        for shard in shards:
            take(work(shard))

    def map(
        self, name: str, work: Callable[[Shard], Result], shards: Iterable[Shard]
    ) -> list[Result]:
        results: list[Result] = []
        self.each(name, work, shards, results.append)
        return results
