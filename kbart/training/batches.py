"""The order of the examples: a function of the seed alone, so that a run resumes exactly on any number of processes."""

import math
import random
from collections.abc import Sequence

from .task import Row

BATCHES_SORTED_TOGETHER = 200
LENGTHS_PER_DOUBLING = 4


def chunks[T](items: Sequence[T], size: int) -> list[Sequence[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def row_length(row: Row) -> tuple[int, int, int]:
    """Sorts by roughly the input's length, then by the longest target's, as both sides are padded."""
    targets = row.get("targets") or [row["labels"]]
    longest = max(len(target) if isinstance(target, list) else 0 for target in targets)
    return round(LENGTHS_PER_DOUBLING * math.log2(len(row["input_ids"]))), longest, len(row["input_ids"])


def plan_batches(rows: list[Row], batch_size: int, epochs: int, seed: int) -> list[Sequence[Row]]:
    """Shuffled batches of rows of similar length, which wastes little on padding."""
    generator = random.Random(seed)
    plan: list[Sequence[Row]] = []
    for _ in range(epochs):
        pools = chunks(generator.sample(rows, len(rows)), batch_size * BATCHES_SORTED_TOGETHER)
        batches = [batch for pool in pools for batch in chunks(sorted(pool, key=row_length), batch_size)]
        plan += generator.sample(batches, len(batches))
    return plan
