"""Tells English from other languages well enough to refuse them, with nothing but BART's vocabulary."""

import re
from typing import Any

from .heads import FUNCTION_WORDS, LINKS
from .turns import words_of

# Left out: words that are as common in another European language.
ENGLISH = (FUNCTION_WORDS | LINKS) - set("a me no in so was am an do on will also um as he i".split())
SAMPLE_WORDS = 80


def is_english(text: str, tokenizer: Any) -> bool:
    letters = [character for character in text if character.isalpha()]
    if sum(ord(letter) > 0x24F for letter in letters) * 2 > len(letters):
        return False
    words = [word.partition("'")[0] for word in words_of(text) if not word.isdigit()][-SAMPLE_WORDS:]
    if len(words) < 4 or sum(word in ENGLISH for word in words) / len(words) > 0.12:
        return True
    # BART's vocabulary has most English words whole. Short words say little, as it has all of those.
    longer = [word for word in words if len(word) > 3]
    unknown = sum(len(tokenizer.tokenize(f" {word}")) > 1 for word in longer)
    return unknown <= max(2, 0.6 * len(longer)) or bool(re.search(r"\bI (?:[a-z]+ed|am|was|will|do)\b", text))
