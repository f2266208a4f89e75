"""The commands for trainers and trainees."""

import json
import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from . import options
from .batch import run_batch


def print_result(result: dict[str, Any]) -> None:
    if result["notice"]:
        print(result["notice"])
    for number, reflection in enumerate(result["reflections"], start=1):
        print(f"{number}. {reflection['text']}" + (f"  [{reflection['style']}]" if reflection["style"] else ""))
    if result["knowledge"]:
        print("\nKnowledge:", *(f"- {item['text']} ({item['source']})" for item in result["knowledge"]), sep="\n")
    for warning in result["warnings"]:
        print(f"kbart: {warning}", file=sys.stderr)


def typed_turns(text: str, counselor: str | None = None) -> Any:
    from ..dialogue.transcripts import read_pasted
    from ..hub.turns import as_turns, last_client_index

    turns = as_turns(read_pasted(text).turns(counselor))
    last_client_index(turns)
    return turns


def reflect(arguments: Namespace) -> int:
    """Suggest reflections."""
    settings = {"n": arguments.n, "style": arguments.style, "use": arguments.use}
    if arguments.batch:
        pipeline = options.load_pipeline(arguments)

        def check(record: dict[str, Any]) -> Any:
            pipeline.preprocess(record["dialogue"])
            return record["dialogue"]

        return run_batch(arguments.batch, ("dialogue",), check, lambda dialogues: pipeline(dialogues, **settings))
    if arguments.file:
        turns = options.load_turns(arguments.file, arguments)
    else:
        turns = typed_turns(sys.stdin.read(10**6) if arguments.text == "-" else arguments.text, arguments.counselor)
    result = options.load_pipeline(arguments)(turns, **settings)
    if arguments.json:
        print(json.dumps(result))
    else:
        print_result(result)
    return 0


def turns(arguments: Namespace) -> None:
    """Print a transcript's turns as they are read, as JSON lines."""
    from ..dialogue.transcripts import read_transcripts

    transcripts = read_transcripts(arguments.transcript, dict(arguments.column))
    if len(transcripts) == 1 or arguments.conversation:
        rows = options.load_turns(arguments.transcript, arguments)
    else:
        options.report_skipped(arguments.transcript, transcripts[0].skipped)
        rows = [{**turn, "conversation": one.name} for one in transcripts for turn in one.turns(arguments.counselor)]
    for row in rows:
        print(json.dumps(row, ensure_ascii=sys.stdout.encoding.lower() != "utf-8"))


def score(arguments: Namespace) -> int:
    """Rate a reply as a reflection, from 0 to 1, and name its kind."""
    if bool(arguments.batch) == (arguments.client is not None and arguments.reply is not None):
        raise ValueError("Give either --client and --reply, or --batch.")
    from ..coaching.feedback import Feedback

    options.quieten()
    feedback = Feedback.load(arguments.model)
    if arguments.batch:
        return run_batch(
            arguments.batch, ("client", "reply"), lambda row: feedback.check(row["client"], row["reply"]), feedback.rate
        )
    (result,) = feedback.rate([feedback.check(typed_turns(arguments.client), arguments.reply)])
    if arguments.json:
        print(json.dumps(result))
    else:
        print(
            f"{result['score']:.2f}  {result['kind']}. {result['reason']}",
            result["notice"] or "",
            sep="\n" * bool(result["notice"]),
        )
    return 0


def review(arguments: Namespace) -> None:
    """Go through a whole conversation and write a printable report."""
    for output in filter(None, (arguments.output, arguments.labels)):
        if output.resolve() == arguments.transcript.resolve():
            raise ValueError(f"{output} is the transcript itself. Choose another name for the output.")
    turns = options.load_turns(arguments.transcript, arguments)
    from tqdm.auto import tqdm

    from ..coaching.report import labels_csv, report_page
    from ..coaching.review import review_conversation

    result = review_conversation(
        options.load_pipeline(arguments), turns, lambda steps: tqdm(steps, "Reviewing", disable=None)
    )
    arguments.output.write_text(report_page(result), encoding="utf-8")
    if arguments.labels:
        arguments.labels.write_bytes(labels_csv(result))
    print(f"Wrote {arguments.output}")


def search(arguments: Namespace) -> None:
    """Query a knowledge base."""
    from ..knowledge.retrieval import Retriever

    options.quieten()
    for row in Retriever(arguments.kb, **options.retrieval_settings(arguments)).search(arguments.text, arguments.n):
        print(json.dumps(row) if arguments.json else f"{row['score']:.2f}  {row['text']}\n      {row['source']}")


def demo(arguments: Namespace) -> None:
    """Serve the app on this machine only."""
    from ..app import build_app, launch, on_model_thread

    try:
        pipeline = on_model_thread(options.load_pipeline, arguments)
    except KeyboardInterrupt:
        os._exit(options.INTERRUPTED)  # an ordinary exit would wait for the download or the index
    launch(build_app(pipeline, public=False), server_name="127.0.0.1", server_port=arguments.port)


def add_commands(commands: Any) -> None:
    parser = options.add_command(commands, "reflect", reflect)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("text", nargs="?", help="what the client said, or a typed dialogue; - reads standard input")
    source.add_argument("--file", type=Path, metavar="TRANSCRIPT", help="reflect on its last client turn")
    source.add_argument("--batch", type=Path, metavar="IN.jsonl", help='lines of {"dialogue": [turns]}')
    parser.add_argument("-n", type=options.positive, default=3, help="how many suggestions (default: 3)")
    parser.add_argument("--style", choices=["simple", "complex"], help="default: both")
    parser.add_argument(
        "--use", choices=["none", "generated", "retrieved", "both"], help="which knowledge (default: all at hand)"
    )
    parser.add_argument("--json", action="store_true")
    options.add_model_options(parser)
    options.add_transcript_options(parser)

    parser = options.add_command(commands, "turns", turns)
    parser.add_argument("transcript", type=Path)
    options.add_transcript_options(parser)

    parser = options.add_command(commands, "score", score)
    parser.add_argument("--client", help="what the client said, or a typed dialogue")
    parser.add_argument("--reply")
    parser.add_argument("--batch", type=Path, metavar="IN.jsonl", help='lines of {"client": …, "reply": …}')
    parser.add_argument("--model", help="a model folder or Hub repo (default: the embedded model)")
    parser.add_argument("--json", action="store_true")

    parser = options.add_command(commands, "review", review)
    parser.add_argument("transcript", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="REPORT.html")
    parser.add_argument("--labels", type=Path, metavar="LABELS.csv", help="also write the turns with their labels")
    options.add_model_options(parser)
    options.add_transcript_options(parser)

    parser = options.add_command(commands, "search", search)
    parser.add_argument("text")
    parser.add_argument("-n", type=options.positive, default=5, help="how many sentences (default: 5)")
    parser.add_argument("--json", action="store_true")
    options.add_kb_options(parser, required=True)

    parser = options.add_command(commands, "demo", demo)
    parser.add_argument("--port", type=options.positive, help="default: the first free one from 7860")
    options.add_model_options(parser)
