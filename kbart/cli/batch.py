"""`--batch`: one JSON line out for each line in, in order and in flat memory."""

import json
import sys
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any

LINES_AT_ONCE = 64
MAX_LINE_BYTES = 2_000_000


def numbered_lines(file: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES + 1), b""), start=1):
        rest = line
        while len(line) > MAX_LINE_BYTES and rest and not rest.endswith(b"\n"):
            rest = file.readline(MAX_LINE_BYTES)
        if line.strip():
            yield number, line


def parse_line(line: bytes, fields: tuple[str, ...]) -> dict[str, Any]:
    if len(line) > MAX_LINE_BYTES:
        raise ValueError(f"The line is over the limit of {MAX_LINE_BYTES:,} bytes.")
    try:
        record = json.loads(line.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise ValueError("The line is not UTF-8.") from error
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError("The line is not valid JSON.") from error
    if not isinstance(record, dict) or not set(fields) <= set(record):
        raise ValueError(f"The line must be an object with {' and '.join(f'`{field}`' for field in fields)}.")
    return record


def run_batch(
    path: Path,
    fields: tuple[str, ...],
    check: Callable[[dict[str, Any]], Any],
    answer: Callable[[list[Any]], list[Any]],
) -> int:
    """`check` makes a record into an input or raises ValueError. Returns the exit status: 1 if any line was bad."""
    bad = 0
    with sys.stdin.buffer if str(path) == "-" else path.open("rb") as file:
        lines = numbered_lines(file)
        while chunk := list(islice(lines, LINES_AT_ONCE)):
            inputs, results, ids = {}, {}, {}
            for number, line in chunk:
                try:
                    record = parse_line(line, fields)
                    ids[number] = {"id": record["id"]} if "id" in record else {}
                    inputs[number] = check(record)
                except ValueError as error:
                    results[number] = {"line": number, "error": str(error)}
            bad += len(results)
            results.update(zip(inputs, answer(list(inputs.values())) if inputs else [], strict=True))
            for number in sorted(results):
                print(json.dumps({**ids.get(number, {}), **results[number]}), flush=True)
    if bad:
        print(f"kbart: {bad} line(s) could not be answered. Each has an `error` line in the output.", file=sys.stderr)
    return int(bad > 0)
