"""Where a compiled pipeline will run, and what it can reach from there."""

import re
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

from sana.core import events
from sana.core.errors import SanaError, quote
from sana.corpus.lexicons.sources import BUILT_IN
from sana.pipeline.job import Job

# Where each object store appears in a task's container.
STAGED_ROOTS = {"minio://": "/minio/", "s3://": "/s3/", "gs://": "/gcs/"}
_SCHEMES = {"kubeflow": tuple(STAGED_ROOTS), "vertex": ("gs://",)}
_GPU_TYPES = {"kubeflow": "nvidia.com/gpu", "vertex": "NVIDIA_TESLA_T4"}
# CPUs and GB of memory for a task, and the least for one that trains. On Vertex they choose the
# machine, and its own default has 4 and 16.
_TASK_SIZES = {"kubeflow": (1, 4), "vertex": (4, 16)}
_TRAINING_SIZE = 2, 8


@dataclass(frozen=True, kw_only=True)
class Cluster:
    target: str
    image: str
    pipeline_root: str
    gpus: int
    gpu_type: str | None
    cpus: float | None = None  # For each training step, as are the GPUs and the memory.
    memory: float | None = None  # In GB.
    volume: str | None  # CLAIM:/mount/path
    models: str | None  # A folder with a copy of each pretrained model, under its name.

    def __post_init__(self) -> None:
        if not self.is_stored(self.pipeline_root):
            raise SanaError(
                f"--pipeline-root is {quote(self.pipeline_root)}; give a URI that starts with "
                f"{self._schemes}."
            )
        if self.gpus < 0:
            raise SanaError(f"--gpus is {self.gpus}; give 0 or more.")
        for flag, size in {"--cpus": self.cpus, "--memory": self.memory}.items():
            if size is not None and not 0 < size < 10_000:
                raise SanaError(f"{flag} is {size:g}; give a number between 0 and 10,000.")
        if self.volume and self.target == "vertex":
            raise SanaError("Vertex has no volume claims; drop --volume and use gs:// URIs.")
        if self.volume and not re.fullmatch(r"[a-z0-9][-a-z0-9.]*:/[^/].*", self.volume):
            raise SanaError(f"--volume is {quote(self.volume)}; write CLAIM:/mount/path.")

    @property
    def accelerator(self) -> str:
        return self.gpu_type or _GPU_TYPES[self.target]

    def resources(self, trains: bool) -> dict[str, Any]:
        """Returns the fields of a task's ResourceSpec."""
        cpus, memory = map(float, _TASK_SIZES[self.target])
        if trains:
            cpus = self.cpus or max(cpus, _TRAINING_SIZE[0])
            memory = self.memory or max(memory, _TRAINING_SIZE[1])
        # Kubernetes schedules by requests, and a limit would only kill a task with much data.
        kind = "limit" if self.target == "vertex" else "request"
        fields: dict[str, Any] = {f"cpu_{kind}": cpus, f"memory_{kind}": memory}
        if trains and self.gpus:
            fields["accelerator"] = {"type": self.accelerator, "count": self.gpus}
        return fields

    def is_stored(self, source: str) -> bool:
        return re.match(rf"({'|'.join(_SCHEMES[self.target])})[^/]", source) is not None

    def place(self, job: Job) -> Job:
        """Refuses paths of this machine, and returns the job as the cluster sees it."""
        if job.config.runtime.strategy == "multi-worker":
            raise SanaError("A pipeline task is one container; set runtime.strategy to mirrored.")
        if job.config.export.cudnn and not self.gpus:
            raise SanaError("export.cudnn needs a GPU; unset it, or drop --gpus 0.")
        sources = {"DATA": job.data, "--test": job.test, "--vectors": job.vectors}
        sources["--lexicon"] = None if job.lexicon in BUILT_IN else job.lexicon
        sources |= {"--from": job.earlier, "--validation": job.validation}
        sources |= {"--unlabelled": job.unlabelled, "--models": self.models}
        for flag, name in job.pretrained_models().items():
            if self.is_stored(name) or (Path(name).exists() and not self._is_mounted(name)):
                raise SanaError(
                    f"{flag} is {quote(name, 300)}, which the tasks cannot open; give a Hugging "
                    "Face name, the name of a folder inside --models, or a path under --volume "
                    "CLAIM:/mount/path."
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
        placed = replace(job, run_dir=job.run_dir and self._shared_path(job.run_dir))
        self._warn_of_other_buckets(sources)
        self._warn_of_downloads(job)
        return placed

    def _shared_path(self, run_dir: str) -> str:
        if self._is_mounted(run_dir):
            return run_dir
        if self.target == "vertex" and self.is_stored(run_dir):
            return staged_path(run_dir)
        where = (
            "a gs:// URI" if self.target == "vertex" else "a path under --volume CLAIM:/mount/path"
        )
        raise SanaError(
            f"--out is {quote(run_dir, 300)}, which the tasks cannot share; give {where}, or "
            "leave --out off to get the run as the publisher's artifact."
        )

    def _warn_of_other_buckets(self, sources: dict[str, str | None]) -> None:
        own = _bucket(self.pipeline_root)
        for flag, source in sources.items():
            if not (self.target == "kubeflow" and source and self.is_stored(source)):
                continue
            if _bucket(source) != own:
                events.warn(
                    f"{flag} is in {_bucket(source)}, but Kubeflow's launcher has an endpoint and "
                    f"credentials only for the pipeline root's bucket. Upload it to {own}, unless "
                    "the pods' own environment gives them."
                )

    def _warn_of_downloads(self, job: Job) -> None:
        for name in job.pretrained_models().values():
            if not (self.models or self._is_mounted(name)):
                events.warn(
                    f"Each training step will download {quote(name, 300)} from Hugging Face; "
                    "give --models URI if the cluster cannot reach it."
                )

    @property
    def _schemes(self) -> str:
        return " or ".join(_SCHEMES[self.target])

    def _is_mounted(self, path: str) -> bool:
        mount = self.volume and self.volume.partition(":")[2]
        return bool(
            mount and PurePosixPath(path).is_relative_to(mount) and "/../" not in f"{path}/"
        )


def _bucket(uri: str) -> str:
    return "/".join(uri.partition("?")[0].split("/")[:3])


def staged_path(uri: str) -> str:
    for scheme, root in STAGED_ROOTS.items():
        if uri.startswith(scheme):
            return root + uri.removeprefix(scheme)
    return uri
