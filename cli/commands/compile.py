"""Write the pipeline as a spec for Kubeflow or Vertex."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path

from sana.cli import flags
from sana.cli.quiet import quiet_tensorflow
from sana.core.errors import SanaError
from sana.core.extras import require_extra
from sana.core.files import checked_destination


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--image", required=True, help="an image built from our Dockerfile")
    parser.add_argument("--pipeline-root", required=True, metavar="URI", help="for artifacts")
    parser.add_argument("--output", required=True, metavar="FILE.yaml")
    parser.add_argument("--target", choices=["kubeflow", "vertex"], default="kubeflow")
    parser.add_argument("--gpus", type=int, default=1, metavar="N", help="per training step (1)")
    parser.add_argument("--gpu-type", help="default: nvidia.com/gpu, or NVIDIA_TESLA_T4 on Vertex")
    parser.add_argument("--cpus", type=float, metavar="N", help="per training step (2; Vertex: 4)")
    parser.add_argument("--memory", type=float, metavar="GB", help="likewise (8; Vertex: 16)")
    parser.add_argument("--volume", metavar="CLAIM:/PATH", help="a volume claim for every task")
    parser.add_argument("--models", metavar="URI", help="a folder of pretrained models, by name")
    parser.add_argument("--out", metavar="RUN", help="a run on the volume, or gs:// on Vertex")
    flags.add_validation(parser)
    flags.add_training(parser)


def handle(arguments: Namespace) -> None:
    require_extra("pipeline", "sana compile")
    from sana.pipeline.cluster import Cluster
    from sana.pipeline.job import make_job

    cluster = Cluster(**{field.name: getattr(arguments, field.name) for field in fields(Cluster)})
    options = flags.training_options(arguments)
    job = cluster.place(make_job(arguments.data, arguments.out, **options))
    output = Path(arguments.output)
    if output.suffix not in (".yaml", ".yml") or not output.parent.is_dir():
        raise SanaError(f"--output is {output}; name a .yaml file in a folder that exists.")
    destination = checked_destination(output, [arguments.data, arguments.lexicon, arguments.config])
    with quiet_tensorflow():
        from sana.pipeline.kubeflow import write_spec

        write_spec(job, cluster, destination)
    print(f"Wrote {output} for {cluster.target}.")
    if cluster.target == "kubeflow":
        print(
            "Kubeflow's SDK ignores the file's pipeline root, so give it again:\n"
            f"  client.create_run_from_pipeline_package({str(output)!r}, "
            f"pipeline_root={cluster.pipeline_root!r})"
        )
