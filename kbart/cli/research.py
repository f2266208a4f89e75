"""The commands for researchers."""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

from . import options
from .build import add_conceptnet_option


def train(arguments: Namespace) -> None:
    """Train one model from a recipe, or resume it."""
    from ..training import run
    from ..training.recipe import load_recipe

    options.quieten()
    print(f"The model is in {run.train(load_recipe(arguments.recipe, arguments.overrides))}")


def evaluate(arguments: Namespace) -> None:
    """Measure a model or a file of predictions."""
    from ..evaluation.predictions import predict, read_predictions, settings_for
    from ..evaluation.tables import compare, comparison_table
    from ..storage import write_jsonl

    options.quieten()
    if arguments.predictions:
        predictions = read_predictions(arguments.predictions)
    else:
        model = None if arguments.model == "default" else arguments.model
        predictions = predict(model, settings_for(model, arguments.overrides), arguments.split)
    if arguments.save:
        write_jsonl(arguments.save, predictions)
    baseline = read_predictions(arguments.baseline) if arguments.baseline else None
    rows = compare(predictions, baseline, arguments.bertscore_model)
    print(json.dumps({**rows.pop("system"), "others": rows}) if arguments.json else comparison_table(rows))


def reproduce(arguments: Namespace) -> None:
    """Run the paper's experiments, or resume them, and write its tables."""
    from ..evaluation.experiments import Experiments

    options.quieten()
    experiments = Experiments(
        arguments.recipe,
        arguments.overrides,
        arguments.out,
        arguments.results,
        arguments.conceptnet,
        arguments.bertscore_model,
    )
    experiments.run(arguments.seeds, arguments.only, train=not arguments.tables_only)
    print(f"The tables are in {arguments.results / 'tables.md'}")


def export_study(arguments: Namespace) -> None:
    """Make a blind, shuffled rating study from files of predictions."""
    from ..evaluation.study import export_study

    export_study(
        arguments.folder, {name: Path(path) for name, path in arguments.systems}, arguments.items, arguments.seed
    )
    print(
        f"Raters fill in a copy of {arguments.folder / 'sheet.csv'}, or use `kbart study rate`. "
        "Do not show them key.json."
    )


def rate_study(arguments: Namespace) -> None:
    """Rate a study in a page on this machine."""
    from ..app import launch
    from ..app.rating import build_rating_app

    launch(build_rating_app(arguments.folder, arguments.rater), server_name="127.0.0.1", server_port=arguments.port)


def report_study(arguments: Namespace) -> None:
    """Read the ratings back: mean scores, the best response and the raters' agreement."""
    from ..evaluation.study_report import report_study

    print(report_study(arguments.folder))


def add_bertscore_option(parser: Any) -> None:
    parser.add_argument(
        "--bertscore-model",
        default="roberta-large",
        metavar="NAME",
        help="default: roberta-large; `none` skips BERTScore",
    )


def add_commands(commands: Any) -> None:
    parser = options.add_command(commands, "train", train)
    parser.add_argument("recipe", help="a YAML file, or the name of one in kbart/recipes")
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")

    parser = options.add_command(commands, "evaluate", evaluate)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--model", metavar="DIR", help="a model or run folder, or `default`")
    source.add_argument(
        "--predictions", type=Path, metavar="FILE.jsonl", help="lines with prediction, reference and maybe dialogue"
    )
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="the data and knowledge, as in a recipe")
    parser.add_argument("--split", choices=["validation", "test"], default="test")
    parser.add_argument("--baseline", type=Path, metavar="FILE.jsonl", help="predictions to test against")
    parser.add_argument("--save", type=Path, metavar="FILE.jsonl", help="keep the predictions")
    parser.add_argument("--json", action="store_true")
    add_bertscore_option(parser)

    parser = options.add_command(commands, "reproduce", reproduce)
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="for every run, such as transcripts=DIR")
    parser.add_argument("--recipe", default="paper-base", help="paper-base (default), or paper-large for a GPU")
    parser.add_argument("--seeds", type=options.positive, default=3)
    parser.add_argument(
        "--only", action="append", default=[], metavar="RUN", help="only this run, such as baseline; may be repeated"
    )
    parser.add_argument("--out", type=Path, default=Path("runs/paper"), help="for models and predictions")
    parser.add_argument(
        "--results", type=Path, default=Path("results/paper"), help="for figures and tables, which hold no corpus text"
    )
    parser.add_argument("--tables-only", action="store_true", help="write the tables from the runs that have finished")
    add_conceptnet_option(parser)
    add_bertscore_option(parser)

    steps = commands.add_parser("study", help="Run a rating study with people.").add_subparsers(
        required=True, metavar="STEP"
    )
    export, rate, report = (
        options.add_command(steps, run.__name__.partition("_")[0], run)
        for run in (export_study, rate_study, report_study)
    )
    for parser in (export, rate, report):
        parser.add_argument("folder", type=Path, metavar="DIR")
        parser.set_defaults(extra="app" if parser is rate else "eval")
    export.add_argument("systems", type=options.assignment, nargs="+", metavar="NAME=PREDICTIONS.jsonl")
    export.add_argument("--items", type=options.positive, default=50)
    export.add_argument("--seed", type=int, default=0)
    rate.add_argument("--rater", required=True, metavar="NAME")
    rate.add_argument("--port", type=options.positive)
