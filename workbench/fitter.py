"""Keeps the answers in step with the edits: first by a quick fit, and then by a full one."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from sana.core.memory import return_memory
from sana.core.run_folder import RunFolder
from sana.models.classifier.familiarity import Familiarity
from sana.training.frozen.solution import Solution
from sana.workbench import quality
from sana.workbench.answers import Answers, Earlier, Effect, Model, Names
from sana.workbench.background import Latest, Superseded, listening
from sana.workbench.draft import Draft
from sana.workbench.encoding import QUICKLY_ENCODED, Encoding
from sana.workbench.errors import ConflictError, explained
from sana.workbench.full_fit import FullFit
from sana.workbench.journal import Journal, Revision
from sana.workbench.models import Models
from sana.workbench.opening import FOLDER
from sana.workbench.pool import Pool
from sana.workbench.quick_fit import quick_fit
from sana.workbench.saved_answers import save_answers, saved_answers
from sana.workbench.texts import Texts
from sana.workbench.training_job import TrainingJob

_IDLE_SECONDS = 0.3  # Edits often come in bursts, and each would interrupt a full fit.
_DRAWS_A_POINT = 10  # After this many, quality is measured even if newer edits wait.


@dataclass(frozen=True)
class Shown:
    """All that a reader needs of the model. It is replaced whole, so its parts always agree."""

    answers: Answers | None = None
    is_settled: bool = False  # The answers are those of the model that would be published.
    effect: Effect | None = None
    held_out: dict[int, Names] = field(default_factory=dict)
    failure: tuple[int, str] | None = None  # The revision whose fit failed, and why.
    serial: int = 0

    @property
    def tested(self) -> Model | None:
        """The answers' model, if it has tested the list."""
        return self.answers.model if self.answers and self.is_settled else None


class Fitter:
    """An effect compares a quick fit with a quick one, or a full fit with a full one.

    Otherwise the difference between the two kinds would pass for the edit's doing.
    """

    def __init__(
        self,
        texts: Texts,
        models: Models,
        journal: Journal,
        run: RunFolder,
        tell: Callable[[], None],
    ):
        self._texts, self._models, self._journal = texts, models, journal
        self._cache, self._saved, self._tell = run.states, run.path / FOLDER / "answers.npz", tell
        self.shown, self._full = Shown(saved_answers(self._saved, journal, texts)), FullFit()
        self.rest = self._full.rest
        self._settled: Solution | None = None
        self._familiarity: Familiarity | None = None  # The last full fit's. Edits hardly move it.
        self._fitting = self._measured_draws = 0
        self._last_quick: Earlier | None = None
        self._last_full: Earlier | None = None
        # The n-grams' solver has one random state for all threads.
        self._solving = threading.Lock()
        self._newest_preview = object()
        self._thread = Latest(self._fit, self._fail)
        self.encoding = Encoding(
            texts, models, run.states, bool(self.shown.answers), self._refit, tell
        )

    def follow(self) -> None:
        """Call it after each edit."""
        self.encoding.follow(self._journal.head.draft)
        self._refit()

    def close(self) -> None:
        self.encoding.close()
        self._thread.close()
        self._full.close()
        self._save()

    def preview(self, head: Revision, edited: Revision) -> tuple[Answers, Effect]:
        """Fits a draft that is not kept, and compares it with the present one."""
        self._newest_preview = ticket = object()
        pool = self.encoding.pool

        def check() -> None:
            if self._newest_preview is not ticket or self._journal.head is not head:
                raise Superseded

        if not pool or not self.shown.answers or self._obstacle(edited.draft):
            raise ConflictError("There is no model to compare with yet.")
        if pool.hiding != head.draft.hiding:
            raise ConflictError("Texts are being encoded again; try when the model has caught up.")
        if (changed := self.encoding.changed_texts(pool, edited.draft)) > QUICKLY_ENCODED:
            raise ConflictError(
                f"That changes the words of {changed:,} texts, too many to encode for a preview. "
                "Make the edit to see what it does; it can be undone."
            )
        try:
            with listening(lambda _: check()):
                settled, before = self._settled, self._last_quick
                if not before or before.revision is not head or len(before.names) != len(pool.ids):
                    before = Earlier.of(self._quick(head, pool, settled, check))
                if edited.draft.hiding != pool.hiding:
                    pool = self.encoding.build(pool.ids, edited.draft)
                after = self._quick(edited, pool, settled, check)
        except Superseded:
            raise ConflictError("A newer edit or preview has replaced this preview.") from None
        return after, Effect.between(before, after)

    def _obstacle(self, draft: Draft) -> str | None:
        return self._models.settings.obstacle(draft, self._texts.voted)

    def _refit(self) -> None:
        self._thread.submit(True)

    def _fit(self, _: bool) -> None:
        self._full.interrupt()
        try:
            self._fit_head()
        finally:
            return_memory()

    def _fit_head(self) -> None:
        head = self._journal.head
        self._fitting, draws = head.number, len(quality.drawn_texts(head.draft, self._texts))
        self._measured_draws = min(self._measured_draws, draws)

        def check(pause: float = 0) -> None:
            is_due = draws >= self._measured_draws + _DRAWS_A_POINT
            self._thread.check(lambda _: not is_due, pause * (not is_due))

        if self._obstacle(head.draft):
            self._last_quick = None
            self._show(answers=None, is_settled=False, effect=None)
            return
        if not (pool := self.encoding.pool_for(head.draft)):
            return  # The encoding calls again.
        with listening(lambda _: check()):
            answers, before = self._quick(head, pool, self._settled, check), self._last_quick
            self._last_quick, effect = Earlier.of(answers), self.shown.effect
            if before and before.revision is not head:
                effect = Effect.between(before, answers)
            self._show(answers=answers, is_settled=False, effect=effect)
            check(pause=_IDLE_SECONDS)
            if pool.is_whole and self._thread.waiting is None:
                self._start_full_fit(head.draft)
            held_out = quality.held_out_quickly(
                answers,
                pool,
                self._texts,
                lambda rest: self._solve(rest, pool, self._settled, check),
            )
            self._measure(head, held_out)
            self._measured_draws = draws
            check()
            if pool.is_whole:
                self._settle(head, pool, held_out)

    def _start_full_fit(self, draft: Draft) -> None:
        rows = self._texts.labelled_rows(draft, self._texts.trained(draft))
        config = self._models.settings.config(draft)
        self._full.start(TrainingJob(rows, draft.word_list, config, self._cache))

    def _settle(self, head: Revision, pool: Pool, held_out: dict[int, Names]) -> None:
        check, ids = self._thread.check, self._texts.trained(head.draft)
        trained = self._full.result(check)
        self._familiarity, effect = trained.familiarity, self.shown.effect
        answers = Model(trained.solution, pool, self._familiarity).answers(head)
        if effect and effect.revision == head.number:
            effect = self._settled_effect(effect, answers)
        judged = quality.held_out_in_training(answers, trained, ids)
        self._measure(head, held_out | judged)
        self._last_full = Earlier.of(answers)
        self._show(answers=answers, is_settled=True, effect=effect, held_out=judged)
        self._save()
        # Later quick fits take this one's attention, and so must the one that they are set against.
        baseline = Earlier.of(self._quick(head, pool, trained.solution, check))
        self._settled, self._last_quick = trained.solution, baseline

    def _settled_effect(self, quick: Effect, answers: Answers) -> Effect:
        if self._last_full and self._last_full.revision.number == quick.since:
            return Effect.between(self._last_full, answers)
        flipped = {text: was for text, (was, _) in quick.flips.items()}
        confirmed = Effect.between(Earlier(answers.revision, flipped), answers)
        return replace(confirmed, since=quick.since)

    def _quick(
        self, revision: Revision, pool: Pool, settled: Solution | None, check: Callable[[], None]
    ) -> Answers:
        solution = self._solve(revision.draft, pool, settled, check)
        return Model(solution, pool, self._familiarity).answers(revision)

    def _solve(
        self, draft: Draft, pool: Pool, settled: Solution | None, check: Callable[[], None]
    ) -> Solution:
        with self._solving:
            check()
            return quick_fit(draft, self._texts, pool, self._models, settled)

    def _save(self) -> None:
        if (answers := self.shown.answers) and answers.model and answers.model.pool.is_whole:
            save_answers(self._saved, answers, self._journal, self._texts)

    def _measure(self, head: Revision, held_out: dict[int, Names]) -> None:
        if found := quality.estimate(head.draft, self._texts, held_out):
            self._journal.log.note("quality", head.number, found)
            self._show()

    def _show(self, **changes: object) -> None:
        before = self.shown
        self.shown = replace(before, serial=before.serial + 1, **{"failure": None} | changes)  # type: ignore[arg-type]
        self._tell()
        if (effect := self.shown.effect) and effect is not before.effect:
            self._journal.log.note("effect", effect.revision, effect.to_json())

    def _fail(self, _: bool, error: Exception) -> None:
        self._show(failure=(self._fitting, explained(error)))
