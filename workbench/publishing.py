"""Publishes a draft as `sana train` does: from its exported files, through the same checks."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from sana import api
from sana.core import events
from sana.core.errors import NotPublishedError
from sana.core.run_folder import RunFolder
from sana.core.wording import shell_path
from sana.corpus.reading.options import ReadOptions
from sana.workbench.background import Superseded, listening
from sana.workbench.errors import ConflictError, explained
from sana.workbench.export import Export
from sana.workbench.log import Log

_STEPS = {
    "LexiconAnnotator": "Marking the listed words",
    "Trainer": "Training",
    "CounterfactualAdapter": "Testing the list, and exporting the model",
    "Judge": "Judging the model",
    "Reporter": "Writing the report",
    "Publisher": "Running the publishing checks",
}


class Outcome(NamedTuple):
    status: str = "idle"  # Or "running", "published", "refused" or "failed".
    revision: int | None = None
    version: int | None = None
    message: str | None = None


class Publisher:
    def __init__(self, run: RunFolder, log: Log, tell: Callable[[], None]):
        self._run, self._log, self._tell = run, log, tell
        self._lock, self._is_closed = threading.Lock(), False
        self.outcome = Outcome()
        for revision, version in sorted(log.notes("published").items(), key=lambda note: note[1]):
            self.outcome = Outcome(
                "published", revision, version, f"Published as version {version}."
            )

    def to_json(self) -> dict[str, Any]:
        outcome = self.outcome
        serve = f"sana serve {shell_path(self._run.path)}" if outcome.version else None
        return outcome._asdict() | {"serve": serve}

    def start(self, revision: int, export: Callable[[], Export], force: bool) -> None:
        """Returns at once. `outcome` follows the work."""
        with self._lock:
            if self.outcome.status == "running":
                raise ConflictError("A version is being published; wait for it.")
            self._set(Outcome("running", revision, None, "Writing the files"))
        threading.Thread(target=self._publish, args=(export, force), daemon=True).start()

    def close(self) -> None:
        """The training stops at its next event, or with this process."""
        self._is_closed = True

    def _publish(self, export: Callable[[], Export], force: bool) -> None:
        running, warnings = self.outcome, list[str]()

        def hear(event: events.Event) -> None:
            if self._is_closed:
                raise Superseded
            if event["kind"] == "warning":
                warnings.append(event["message"])
            elif (
                event["kind"] == "step" and event["state"] == "running" and event["name"] in _STEPS
            ):
                self._set(running._replace(message=_STEPS[event["name"]]))

        try:
            with suppress(Superseded), listening(hear):
                files = export()
                read = ReadOptions(**files.read)
                result = api.train(
                    files.data,
                    self._run.path,
                    read=read,
                    force=force,
                    runner="direct",
                    **files.options,
                )
                self._log.note("published", files.revision, result.version)
                verb = "Published" if result.is_new else "Already published"
                done = f"{verb} as version {result.version}."
                message = " ".join(dict.fromkeys([done, *warnings]))
                self._set(Outcome("published", files.revision, result.version, message))
        except Exception as error:
            status = "refused" if isinstance(error, NotPublishedError) else "failed"
            self._set(running._replace(status=status, message=explained(error)))

    def _set(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self._tell()
