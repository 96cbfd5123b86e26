"""Remove a run's old models, to free disk space."""

from argparse import ArgumentParser, Namespace

from sana import api
from sana.cli import flags


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help=flags.RUN)
    parser.add_argument("--keep", type=int, default=2, metavar="N", help="the newest versions (2)")
    parser.add_argument("--caches", action="store_true", help="also clear the caches")
    parser.add_argument(
        "--force", action="store_true", help="keep only those, even if others are served or needed"
    )
    parser.add_argument("--dry-run", action="store_true", help="only say what would go")


def handle(arguments: Namespace) -> None:
    options = {name: getattr(arguments, name) for name in ("keep", "caches", "force", "dry_run")}
    pruned = api.prune(arguments.run, **options)
    for version, reason in pruned.kept.items():
        print(f"Version {version} stays: {reason}.")
    verb = "Would remove" if arguments.dry_run else "Removed"
    versions = f"version{'s' * (len(pruned.removed) > 1)} {', '.join(map(str, pruned.removed))}"
    print(f"{verb} {versions if pruned.removed else 'no version'}.")
    if not arguments.dry_run:
        before, after = pruned.bytes_before / 1e6, pruned.bytes_after / 1e6
        print(f"The run took {before:,.0f} MB, and takes {after:,.0f} MB.")
