"""The `kbart` command. Its modules import what they need only when a command runs, so that `--help` is instant."""

import argparse
import errno
import os
import sys
from collections.abc import Sequence

from .. import __version__
from . import build, counsel, research
from .options import INTERRUPTED

# The extra that installs each optional library.
EXTRAS = {
    "kb": "sentence_transformers faiss pyarrow pooch datasets",
    "mining": "sentencex datasketch trafilatura protego tenacity",
    "aws": "boto3 botocore",
    "train": "pydantic lemminflect scipy",
    "parser": "spacy",
    "app": "gradio markupsafe",
    "eval": "nltk sacrebleu rouge_score bert_score matplotlib sklearn",
}
EXTRA_OF_COMMAND = {"train": "train", "reproduce": "eval", "evaluate": "eval", "release": "all"}


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="kbart", description="Suggests counseling reflections. For training and research, never a therapist."
    )
    parser.add_argument("--version", action="version", version=f"kbart {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for module in (counsel, build, research):
        module.add_commands(commands)
    return parser


def explain(error: BaseException, arguments: argparse.Namespace) -> str:
    if isinstance(error, ModuleNotFoundError):
        library = (error.name or "").partition(".")[0]
        extra = next((extra for extra, libraries in EXTRAS.items() if library in libraries.split()), "all")
        if extra not in ("aws", "parser") and (arguments.command, extra) != ("train", "mining"):
            extra = getattr(arguments, "extra", EXTRA_OF_COMMAND.get(arguments.command, extra))
        return f"This needs the `{extra}` extra. In kbart's folder, run: pip install '.[{extra}]'"
    if getattr(error, "errno", None) == errno.ENOSPC or os.strerror(errno.ENOSPC) in str(error):
        return "The disk is full. Free some space, then run the command again."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return " ".join(str(error).split()) or type(error).__name__


def main(argv: Sequence[str] | None = None) -> int:
    arguments = make_parser().parse_args(argv)
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    try:
        return arguments.run(arguments) or 0
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # as in `kbart turns FILE | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except Exception as error:
        if os.environ.get("KBART_DEBUG"):
            raise
        is_expected = isinstance(error, ValueError | OSError | ModuleNotFoundError)
        hint = "" if is_expected else " (KBART_DEBUG=1 shows the traceback)"
        print(f"kbart: {explain(error, arguments)}{hint}", file=sys.stderr)
        return 1
