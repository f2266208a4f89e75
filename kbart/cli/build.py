"""The commands that write folders for the Hub."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path
from typing import Any

from . import options

RELEASE_PARTS = ("model", "counseling-kb", "conceptnet-surface", "corpus", "space")


def counseling_kb(arguments: Namespace) -> None:
    """Mine causal sentences about the medical entities of a corpus."""
    from ..mining.stages import Mining

    options.quieten()
    mining = Mining(**{field.name: getattr(arguments, field.name) for field in fields(Mining)})
    mining.run()
    listing = mining.stages / "1-entities.csv"
    print(
        f"Edit {listing}, then run again."
        if mining.entities_only
        else f"Wrote {mining.out}. Its stages are in {mining.stages}."
    )


def conceptnet_surface(arguments: Namespace) -> None:
    """Write ConceptNet's English triples as sentences."""
    from ..knowledge.conceptnet import build_conceptnet

    build_conceptnet(arguments.out, arguments.conceptnet)
    print(f"Wrote {arguments.out}")


def reflections(arguments: Namespace) -> None:
    """Write the training examples, in the `paper` and `clean` views."""
    from ..dialogue.dataset import build_reflections

    build_reflections(arguments.out)
    print(f"Wrote {arguments.out}")


def release(arguments: Namespace) -> None:
    """Write the model, the datasets and the Space, check them, and upload them if asked."""
    from ..release.folders import Release

    options.quieten()
    Release(
        arguments.folder,
        arguments.only or RELEASE_PARTS,
        arguments.model,
        arguments.conceptnet,
        arguments.push,
        arguments.public,
    ).run()


def add_conceptnet_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--conceptnet",
        default="full",
        metavar="full|small|FILE",
        help="the 5.7 dump (default), the smaller sets, or your copy of a dump",
    )


def add_mining_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--corpus",
        type=Path,
        action="append",
        default=[],
        help="your transcripts, as a file or folder (default: AnnoMI)",
    )
    add(
        "--seeds",
        type=Path,
        action="append",
        default=[],
        metavar="CSV",
        help="more entities, in the columns entity and type",
    )
    add("--tagger", help="a Hub tagger, or `comprehend`, which sends the corpus to Amazon")
    add("--entities-only", action="store_true", help="stop at the list of entities, so that you can edit it")
    add(
        "--provider",
        choices=["library", "zenserp", "searxng"],
        default="library",
        help="the last two are sent the queries",
    )
    add("--pages", type=Path, metavar="DIR", help="your own pages for the library (default: MedQuAD and MedlinePlus)")
    add("--search-url", help="the address of the search service")
    add("--allow-private", action="store_true", help="also fetch pages at private addresses")
    add("--delay", type=float, default=1.0, help="seconds between requests to one host (default: 1)")
    add("--top", type=options.positive, default=100, help="pages for each query (default: 100)")
    add("--causal-model", metavar="DIR", help="another causal classifier")


def add_commands(commands: Any) -> None:
    datasets = commands.add_parser("build", help="Build a dataset folder.").add_subparsers(
        required=True, metavar="DATASET"
    )
    parsers = [
        options.add_command(datasets, run.__name__.replace("_", "-"), run)
        for run in (counseling_kb, conceptnet_surface, reflections)
    ]
    for parser in parsers:
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    add_mining_options(parsers[0])
    parsers[0].set_defaults(extra="mining")
    add_conceptnet_option(parsers[1])

    parser = options.add_command(commands, "release", release)
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--only", choices=RELEASE_PARTS, action="append", help="may be repeated")
    parser.add_argument("--model", metavar="DIR", help="a model that you trained (default: the embedded one)")
    parser.add_argument("--push", metavar="NAMESPACE", help="upload to your user or organisation on the Hub")
    parser.add_argument("--public", action="store_true", help="make new repos public")
    add_conceptnet_option(parser)
