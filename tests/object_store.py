"""An object store for replays: a real S3 server on loopback, or else a plain folder."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

from pyarrow import fs

from support import free_ports, listens, wait_until

BUCKET = "mlpipeline"
# What Kubeflow's multi-user install lets a namespace use.
OURS = f"minio://{BUCKET}/private-artifacts/team"


class ObjectStore:
    """It holds files only, so empty folders are lost."""

    def __init__(self, files):
        self._files = files

    def upload(self, source, uri):
        for path in [source] if source.is_file() else source.rglob("*"):
            if path.is_file():
                key = str(_key(uri) / path.relative_to(source))
                if self._files.type_name != "s3":
                    self._files.create_dir(str(Path(key).parent))
                with self._files.open_output_stream(key, compression=None) as stream:
                    stream.write(path.read_bytes())
        return uri

    def download(self, uri, destination):
        found = [self._files.get_file_info(str(_key(uri)))]
        if not found[0].is_file:
            inside = fs.FileSelector(found[0].path, allow_not_found=True, recursive=True)
            found = self._files.get_file_info(inside)
        for entry in filter(lambda entry: entry.is_file, found):
            path = destination / Path(entry.path).relative_to(_key(uri))
            path.parent.mkdir(parents=True, exist_ok=True)
            with self._files.open_input_stream(entry.path, compression=None) as stream:
                path.write_bytes(stream.read())
        return destination


def _key(uri):
    assert uri.startswith(f"{OURS}/"), f"The launcher has no credentials for {uri}"
    return Path(uri.removeprefix("minio://"))


@contextlib.contextmanager
def object_store(folder):
    (folder / BUCKET).mkdir(parents=True)
    if not (rclone := shutil.which("rclone")):
        assert not os.environ.get("CI"), "rclone is not on PATH"
        yield ObjectStore(fs.SubTreeFileSystem(str(folder), fs.LocalFileSystem()))
        return
    (port,) = free_ports(1)
    address, keys = f"127.0.0.1:{port}", {"access_key": "test", "secret_key": "only-a-test"}
    flags = ["--addr", address, "--auth-key", ",".join(keys.values()), "--config", "", "--quiet"]
    with subprocess.Popen([rclone, "serve", "s3", folder, *flags]) as server:
        try:
            wait_until(lambda: listens(port))
            options = {"endpoint_override": address, "scheme": "http", "region": "us-east-1"}
            yield ObjectStore(fs.S3FileSystem(**keys, **options))
        finally:
            server.terminate()
