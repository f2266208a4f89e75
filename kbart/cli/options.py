"""Options that several commands share."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

Command = Callable[[argparse.Namespace], int | None]

INTERRUPTED = 130  # the exit status after Ctrl-C


def add_command(commands: Any, name: str, run: Command) -> argparse.ArgumentParser:
    parser = commands.add_parser(name, help=run.__doc__, description=run.__doc__)
    parser.set_defaults(run=run)
    return parser


def positive(text: str) -> int:
    if not text.isdigit() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def assignment(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form KEY=VALUE")
    return key, value


def add_transcript_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--counselor", metavar="NAME", help="the counselor's label, where the labels do not say")
    parser.add_argument(
        "--column",
        type=assignment,
        action="append",
        default=[],
        metavar="speaker=NAME",
        help="name a table's speaker, text or conversation column",
    )
    parser.add_argument("--conversation", metavar="ID", help="which one, in a file that holds several")


def add_kb_options(parser: argparse.ArgumentParser, required: bool = False) -> None:
    parser.add_argument(
        "--kb",
        action="append",
        required=required,
        help="a knowledge base: folder, Hub dataset, or file of sentences; may be repeated",
    )
    parser.add_argument(
        "--leave-out", action="append", default=[], metavar="CATEGORY", help="skip a ConceptNet category"
    )
    parser.add_argument("--encoder", help="another sentence-transformers model")


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", help="a model folder or Hub repo (default: the embedded model)")
    parser.add_argument("--comet", help="another BART COMET, as a folder or Hub repo")
    parser.add_argument("--exact", action="store_true", help="compute in full precision, not int8")
    add_kb_options(parser)
    parser.add_argument("--retrieval", choices=["each", "average"], help="default: as the model was trained")
    parser.add_argument("--sentences", type=positive, metavar="N", help="sentences for each turn, or for the average")


def retrieval_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    names = {"method": "retrieval", "count": "sentences", "leave_out": "leave_out", "encoder": "encoder"}
    return {key: value for key, name in names.items() if (value := getattr(arguments, name, None))}


def quieten() -> None:
    from transformers.utils import logging

    logging.disable_progress_bar()


def load_pipeline(arguments: argparse.Namespace) -> Any:
    from ..loading import load

    quieten()
    return load(
        arguments.model, arguments.kb, retrieval_settings(arguments), comet=arguments.comet, exact=arguments.exact
    )


def report_skipped(path: Path, skipped: list[str]) -> None:
    if skipped:
        # The count alone: standard error often ends up in a log.
        print(
            f"kbart: {len(skipped)} line(s) of {path.name} were read as a title, footer or empty turn.", file=sys.stderr
        )


def load_turns(path: Path, arguments: argparse.Namespace) -> Any:
    from ..dialogue.transcripts import read_transcript

    transcript = read_transcript(path, dict(arguments.column), arguments.conversation)
    report_skipped(path, transcript.skipped)
    return transcript.turns(arguments.counselor)
