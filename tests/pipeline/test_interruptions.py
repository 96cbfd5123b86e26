"""Kills the real command, and expects the uninterrupted run's model."""

import resource
import signal
import subprocess

import sana
from sana.core.run_folder import RunFolder
from support import SANA, TEXTS, environment_with, wait_until
from support import sana as command

PAUSE_AT_DEPLOY = """
import sys, time
sys.addaudithook(
    lambda event, args: event == "os.mkdir" and str(args[0]).endswith("/deploy") and time.sleep(600)
)
"""


def start(reference, run, env=None, runner="tfx"):
    arguments = [SANA, "train", *reference.options, "--out", run, "--runner", runner]
    return subprocess.Popen(
        arguments,
        stderr=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        text=True,
        env=env,
        # A shell's background jobs ignore SIGINT, and so would their children.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def read_until(process, text):
    seen = ""
    for line in process.stderr:
        seen += line
        if text in line:
            return seen
    raise AssertionError(f"never saw {text!r} in:\n{seen}")


def test_kills_in_training_adaptation_and_publishing(reference, tmp_path):
    run = RunFolder(tmp_path / "run")
    with start(reference, run.path) as process:
        read_until(process, "Ingest: done")
        second = command("train", *reference.options, "--out", run.path, status=2)
        assert "in use by another sana command" in second.stderr
        read_until(process, "Training, epoch 1 of")
        process.kill()

    with start(reference, run.path) as process:
        seen = read_until(process, "Round 2, epoch 1 of")
        process.send_signal(signal.SIGINT)
        assert "Interrupted" in process.stderr.read()
    assert process.returncode == 130
    assert "Transform: cached" in seen
    assert "Resuming training after epoch" in seen

    # This holds the Publisher between copying and renaming.
    (tmp_path / "sitecustomize.py").write_text(PAUSE_AT_DEPLOY)
    with start(reference, run.path, environment_with(tmp_path)) as process:
        seen = read_until(process, "Scorer: done")
        wait_until((run.staging / "records/record.json").exists)
        process.kill()
    assert "Resuming after round 1" in seen
    assert "Resuming round 2 after epoch" in seen
    assert run.versions() == []

    command("train", *reference.options, "--out", run.path)
    assert run.versions() == [1]
    assert sana.load(run.path).predict(TEXTS) == sana.load(reference.run).predict(TEXTS)
    assert not run.checkpoints.exists()


def test_kills_of_the_direct_runner_in_cross_validation(signed, tmp_path):
    run = tmp_path / "run"
    with start(signed, run, runner="direct") as process:
        read_until(process, "Training, epoch 1 of")
        process.kill()
    with start(signed, run, runner="direct") as process:
        seen = read_until(process, "Round 1, epoch 1 of")
        process.kill()
    assert "Resuming training after epoch" in seen

    done = command("train", *signed.options, "--out", run, "--runner", "direct")
    assert "Runner: direct" in done.stderr
    assert "Resuming round 1 after epoch" in done.stderr
    assert sana.load(run).predict(signed.texts) == sana.load(signed.run).predict(signed.texts)
    assert RunFolder(run).record(1)["validation"] == signed.result["validation"]
    assert not RunFolder(run).checkpoints.exists()


def test_a_write_that_fails_gives_one_message(reference, tmp_path):
    def cap_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    done = command(
        "train", *reference.options, "--out", tmp_path / "run", status=1, preexec_fn=cap_file_size
    )
    assert "the same command resumes" in done.stderr
    assert "Traceback" not in done.stderr
