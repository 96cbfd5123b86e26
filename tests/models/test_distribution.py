"""The loop and the sweep under tf.distribute. Devices are fixed when a process starts."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

from sana.models.training import loop_rows, make_loop, train_model
from sana.training.devices import training_network
from support import ROOT, encoded, free_ports, reviews, tiny_config, untrained


def train_and_adapt(strategy):
    from sana.models.adaptation import adapt
    from sana.training.devices import strategy_named

    replicas = strategy_named(strategy).num_replicas_in_sync
    config = tiny_config(
        runtime__strategy=strategy,
        model__dropout=0.0,
        model__embedding_dropout=0.0,
        training__epochs=2,
        adaptation__rounds=1,
        adaptation__epochs=1,
    )
    model = untrained(config)
    # The last batch has one row, which is fewer than the replicas.
    train, validation = encoded(model, reviews(161)), encoded(model, reviews(21, seed=1))
    adapted = adapt(*train_model(model, train, validation, config), train, validation, config)
    weights = np.concatenate([weight.ravel() for weight in adapted.model.weights])
    rows = loop_rows(adapted.model, train)
    loop, task = make_loop(adapted.model, rows, config)
    tvd = loop.apply_to_words(loop.compile(task.word_effects), rows, "")["tvd"]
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
            env=os.environ | extra | {"PYTHONPATH": str(ROOT / "tests")},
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
    model, history = train_model(untrained(config), trained.train, trained.validation, config)
    assert training_network(model.network, config).encoder.compute_dtype == "float16"
    assert {weight.dtype for weight in model.weights} == {np.dtype("float32")}
    assert history[-1]["validation"]["accuracy"] > 0.95


if __name__ == "__main__":
    import tensorflow as tf

    if sys.argv[1] == "mirrored":
        halves = [tf.config.LogicalDeviceConfiguration()] * 2
        tf.config.set_logical_device_configuration(
            tf.config.list_physical_devices("CPU")[0], halves
        )
    print(json.dumps(train_and_adapt(sys.argv[1])))
