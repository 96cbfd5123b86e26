"""The direct runner gives the TFX runner's run, and needs no TFX."""

from support import assert_same_run, run_job


def test_both_runners_give_the_same_run(either_run, tmp_path):
    options = {"test": either_run.test, "lexicon": either_run.cues, "settings": either_run.settings}
    result = run_job(either_run.data, tmp_path / "run", **options)
    assert result["runner"] == "direct"
    assert_same_run(tmp_path / "run", either_run.run, either_run.texts)
