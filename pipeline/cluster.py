"""Where a compiled pipeline will run, and what it can reach from there."""

import re
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from sana.core.errors import SanaError, quote
from sana.corpus.lexicons.sources import BUILT_IN
from sana.pipeline.job import Job

# Where each object store appears in a task's container.
STAGED_ROOTS = {"minio://": "/minio/", "s3://": "/s3/", "gs://": "/gcs/"}
_SCHEMES = {"kubeflow": tuple(STAGED_ROOTS), "vertex": ("gs://",)}
_GPU_TYPES = {"kubeflow": "nvidia.com/gpu", "vertex": "NVIDIA_TESLA_T4"}


@dataclass(frozen=True, kw_only=True)
class Cluster:
    target: str
    image: str
    pipeline_root: str
    gpus: int
    gpu_type: str | None
    volume: str | None  # CLAIM:/mount/path

    def __post_init__(self) -> None:
        if not self.is_stored(self.pipeline_root):
            raise SanaError(
                f"--pipeline-root is {quote(self.pipeline_root)}; give a URI that starts with "
                f"{self._schemes}."
            )
        if self.gpus < 0:
            raise SanaError(f"--gpus is {self.gpus}; give 0 or more.")
        if self.volume and self.target == "vertex":
            raise SanaError("Vertex has no volume claims; drop --volume and use gs:// URIs.")
        if self.volume and not re.fullmatch(r"[a-z0-9][-a-z0-9.]*:/[^/].*", self.volume):
            raise SanaError(f"--volume is {quote(self.volume)}; write CLAIM:/mount/path.")

    @property
    def accelerator(self) -> str:
        return self.gpu_type or _GPU_TYPES[self.target]

    def is_stored(self, source: str) -> bool:
        return re.match(rf"({'|'.join(_SCHEMES[self.target])})[^/]", source) is not None

    def place(self, job: Job) -> Job:
        """Refuses paths of this machine, and returns the job as the cluster sees it."""
        if job.config.runtime.strategy == "multi-worker":
            raise SanaError("A pipeline task is one container; set runtime.strategy to mirrored.")
        sources = {"DATA": job.data, "--test": job.test, "--vectors": job.vectors}
        sources["--lexicon"] = None if job.lexicon in BUILT_IN else job.lexicon
        sources |= {"--from": job.earlier, "--validation": job.validation}
        sources["--unlabelled"] = job.unlabelled
        for flag, name in job.pretrained_models().items():
            if self.is_stored(name) or (Path(name).exists() and not self._is_mounted(name)):
                raise SanaError(
                    f"{flag} is {quote(name, 300)}, which the tasks cannot open; give a Hugging "
                    "Face name, or a path under --volume CLAIM:/mount/path."
                )
        for flag, source in sources.items():
            if source and not (
                source.startswith("tfds:") or self.is_stored(source) or self._is_mounted(source)
            ):
                volume = ", or a path under --volume CLAIM:/mount/path" * (self.target != "vertex")
                raise SanaError(
                    f"{flag} is {quote(source, 300)}, which the cluster cannot reach; upload it "
                    f"and give a URI that starts with {self._schemes}{volume}."
                )
        if job.run_dir is None or self._is_mounted(job.run_dir):
            return job
        if self.target == "vertex" and self.is_stored(job.run_dir):
            return replace(job, run_dir=staged_path(job.run_dir))
        where = (
            "a gs:// URI" if self.target == "vertex" else "a path under --volume CLAIM:/mount/path"
        )
        raise SanaError(
            f"--out is {quote(job.run_dir, 300)}, which the tasks cannot share; give {where}, or "
            "leave --out off to get the run as the publisher's artifact."
        )

    @property
    def _schemes(self) -> str:
        return " or ".join(_SCHEMES[self.target])

    def _is_mounted(self, path: str) -> bool:
        mount = self.volume and self.volume.partition(":")[2]
        return bool(
            mount and PurePosixPath(path).is_relative_to(mount) and "/../" not in f"{path}/"
        )


def staged_path(uri: str) -> str:
    for scheme, root in STAGED_ROOTS.items():
        if uri.startswith(scheme):
            return root + uri.removeprefix(scheme)
    return uri
