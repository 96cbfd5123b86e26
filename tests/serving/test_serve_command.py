"""Which server `sana serve` starts, where TF Serving is on PATH."""

import os
import subprocess

import psutil
import pytest

from sana.core.run_folder import RunFolder
from sana.serving.publishing import publish
from support import SANA, free_ports, sana


@pytest.fixture
def run(exported, tmp_path):
    (run := RunFolder(tmp_path / "run")).create()
    (tmp_path / "record").mkdir()
    publish(run, exported, None, tmp_path / "record", {})
    return run.path


@pytest.fixture
def environment(tmp_path):
    """Has a stand-in for TF Serving, which prints its arguments and listens on nothing."""
    stand_in = tmp_path / "tensorflow_model_server"
    stand_in.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    stand_in.chmod(0o755)
    return os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}


def test_both_ports_stay_on_loopback(run, environment):
    rest, rpc = free_ports(2)
    command = [SANA, "serve", run, "--rest-port", str(rest), "--grpc-port", str(rpc)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment, text=True) as server:
        try:
            assert server.stdout.readline().startswith("Serving on http://127.0.0.1:")
            sockets = psutil.Process(server.pid).net_connections()
        finally:
            server.terminate()
    listening = {(s.laddr.ip.removeprefix("::ffff:"), s.laddr.port) for s in sockets if not s.raddr}
    assert listening == {("127.0.0.1", rest), ("127.0.0.1", rpc)}


def test_tf_serving_is_started_when_every_interface_is_asked_for(run, environment):
    done = sana("serve", run, "--rest-port", 9001, "--host", "0.0.0.0", env=environment)
    flags = dict(line.partition("=")[::2] for line in done.stdout.splitlines())
    assert flags["--rest_api_port"] == "9001"
    assert flags["--model_base_path"] == str(run / "serving")
    assert flags["--batching_parameters_file"] == str(run / "deploy/batching.config")
