"""The Compose and Kubernetes manifests that a run holds."""

import re

import pytest
import tensorflow as tf
import yaml

from sana.serving.manifests import server_tag, write_manifests
from sana.serving.model_info import read_info


def tags(folder):
    files = folder.rglob("*.yaml")
    return {tag for path in files for tag in re.findall(r"\b2\.\d+\.\d+", path.read_text())}


def test_the_tag_follows_the_tensorflow_that_made_the_export(exported, tmp_path, caplog):
    assert read_info(exported)["tensorflow"] == tf.__version__
    assert [server_tag(v) for v in ("2.16.2", "2.19.0", "2.21.0")] == ["2.16.1", "2.19.1", "2.20.0"]
    write_manifests(tmp_path, "2.16.2")
    assert (tags(tmp_path), caplog.text) == ({"2.16.1"}, "")
    write_manifests(tmp_path, "2.21.0")
    assert tags(tmp_path) == {"2.20.0"}
    assert "needs TF Serving 2.20.0; apply" in caplog.text
    for older in ("2.16.2", None):
        write_manifests(tmp_path, older)
        assert tags(tmp_path) == {"2.20.0"}


def test_an_edited_manifest_stays_and_its_old_tag_is_named(tmp_path, caplog):
    write_manifests(tmp_path, "2.16.2")
    path = tmp_path / "kubernetes/cpu/serving.yaml"
    path.write_text(edited := path.read_text().replace("replicas: 1", "replicas: 3"))
    write_manifests(tmp_path, "2.21.0")
    assert path.read_text() == edited
    assert f"change the tag in {path}" in caplog.text


@pytest.mark.parametrize("platform", ["compose", "kubernetes"])
def test_the_binary_gets_sigterm_and_rereads_its_models(tmp_path, platform):
    write_manifests(tmp_path, None)
    if platform == "compose":
        service = yaml.safe_load((tmp_path / "compose.yaml").read_text())["services"]["gpu"]
        command, has_init = service["entrypoint"] + service["command"], service["init"]
    else:
        deployment, _ = yaml.safe_load_all((tmp_path / "kubernetes/cpu/serving.yaml").read_text())
        pod = deployment["spec"]["template"]["spec"]
        (container,), has_init = pod["containers"], pod["shareProcessNamespace"]
        command = container["command"] + container["args"]
    assert has_init
    assert command[0] == "tensorflow_model_server"
    # The entry script gave the ports, and without the second there is no REST.
    assert {"--port=8500", "--rest_api_port=8501"} <= set(command)
    assert any(flag.startswith("--model_config_file_poll_wait_seconds=") for flag in command)
