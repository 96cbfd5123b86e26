"""The loop and the sweep under tf.distribute. Devices are fixed when a process starts."""

import json
import subprocess
import sys

import numpy as np
import pytest

from sana.training.checkpoints import Checkpoints
from sana.training.devices import on_devices, strategy_named
from sana.training.path import adapt, fit, task_for
from sana.training.rounds import untested
from support import ROOT, annotated, environment_with, free_ports, reviews, tiny_config


def train_and_adapt(strategy):
    replicas = strategy_named(strategy).num_replicas_in_sync
    config = tiny_config(
        runtime__strategy=strategy,
        model__dropout=0.0,
        model__embedding_dropout=0.0,
        training__epochs=2,
        adaptation__rounds=1,
        adaptation__epochs=1,
    )
    # The last batch has one row, which is fewer than the replicas.
    rows = annotated(reviews(161), config, validation=reviews(21, seed=1))
    adapted = adapt(rows, fit(rows, config), config)
    model, plan, task = adapted.model, adapted.history.plan, task_for(config)
    weights = np.concatenate([weight.ravel() for weight in model.get_weights()])
    encoded = task.rows(model, rows.rows, plan.order)
    learner = task.learner(model, encoded, plan, config, Checkpoints(), None)
    loop, ((train, _),) = learner.loop, learner.inputs(untested(learner))
    tvd = loop.apply_to_words(loop.compile(loop.objective.word_effects), train, "")["tvd"]
    return {"replicas": replicas, "weights": weights.tolist(), "tvd": tvd.tolist()}


@pytest.mark.parametrize("strategy", ["mirrored", "multi-worker"])
def test_two_replicas_give_the_single_devices_result(strategy):
    cluster = {"worker": [f"127.0.0.1:{port}" for port in free_ports(2)]}
    tasks = [{"cluster": cluster, "task": {"type": "worker", "index": index}} for index in (0, 1)]
    environments = (
        [{"TF_CONFIG": json.dumps(task)} for task in tasks] if strategy == "multi-worker" else [{}]
    )
    processes = [
        subprocess.Popen(
            [sys.executable, __file__, strategy],
            env=environment_with(ROOT / "tests") | extra,
            stdout=subprocess.PIPE,
        )
        for extra in environments
    ]
    try:
        expected = train_and_adapt("single")
        assert np.std(expected["tvd"]) > 0.005
        for process in processes:
            result = json.loads(process.communicate(timeout=300)[0])
            assert result["replicas"] == 2
            np.testing.assert_allclose(result["tvd"], expected["tvd"], atol=5e-4)
            np.testing.assert_allclose(result["weights"], expected["weights"], atol=2e-3)
    finally:
        for process in processes:
            process.kill()


def test_mixed_precision_learns_and_keeps_float32_weights(trained):
    config = tiny_config(runtime__mixed_precision=True)
    fitted = fit(trained.rows, config)
    assert on_devices(fitted.model, config).encoder.stack.compute_dtype == "float16"
    assert {weight.dtype for weight in fitted.model.get_weights()} == {np.dtype("float32")}
    assert fitted.history.rounds[0]["epochs"][-1]["validation"]["accuracy"] > 0.95


if __name__ == "__main__":
    import tensorflow as tf

    if sys.argv[1] == "mirrored":
        halves = [tf.config.LogicalDeviceConfiguration()] * 2
        tf.config.set_logical_device_configuration(
            tf.config.list_physical_devices("CPU")[0], halves
        )
    print(json.dumps(train_and_adapt(sys.argv[1])))
