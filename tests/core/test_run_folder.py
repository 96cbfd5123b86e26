import pytest

from sana import SanaError
from sana.core import code_digest as digests
from sana.core.files import atomic_file
from sana.core.run_folder import RunFolder


def test_a_folder_that_is_not_ours_is_left_alone(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(SanaError, match="not a SANA run"), RunFolder(tmp_path).locked():
        pass
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "sana-run.json").write_text('{"format_version": 99}')
    with pytest.raises(SanaError, match="upgrade"):
        RunFolder(tmp_path).latest()


def test_a_failed_write_keeps_the_old_file(tmp_path):
    def write_half():
        with atomic_file(tmp_path / "state") as stream:
            stream.write(b"half")
            raise OSError

    (tmp_path / "state").write_text("old")
    with pytest.raises(OSError):  # noqa: PT011
        write_half()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("edited", "affected"),
    [
        ("sana.corpus.sources", {"ingest"}),
        ("sana.training.rounds", {"trainer", "counterfactual_adapter"}),
        ("sana.models.encoders.recurrent", {"trainer", "counterfactual_adapter"}),
        ("sana.serving.export.signatures", {"trainer", "counterfactual_adapter"}),
        ("sana.corpus.words", {"ingest", "transform", "trainer", "counterfactual_adapter"}),
        ("sana.cli.display", set()),
    ],
)
def test_an_edit_changes_the_digests_of_the_steps_that_use_it(edited, affected, monkeypatch):
    steps = ["ingest", "transform", "trainer", "counterfactual_adapter"]
    before = {step: digests.code_digest(f"sana.components.{step}") for step in steps}
    read = digests._read
    monkeypatch.setattr(
        digests, "_read", lambda name: (read(name)[0] + b"#" * (name == edited), read(name)[1])
    )
    after = {step: digests.code_digest(f"sana.components.{step}") for step in steps}
    assert {step for step in steps if before[step] != after[step]} == affected
