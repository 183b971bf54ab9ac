"""Lists of sequence lengths, as people type, paste and save them."""

import argparse
import contextlib
import json
import re

from .._errors import LimitError, ParseError
from . import options

MOST_SEQUENCES = 10_000_000


def _parse_word(word: str) -> tuple[int, int]:
    repeats, _, length = word.rpartition("x")
    if repeats and not options.count(repeats):
        raise argparse.ArgumentTypeError(f'"{word}" repeats a length 0 times')
    return options.count(repeats) if repeats else 1, options.count(length)


def _words(line: str) -> list[str]:
    return [word for word in re.split(r"""[\s,;\[\]"']+""", line.partition("#")[0]) if word]


def _below_heading(lines: list[tuple[int, str]], source: str) -> list[tuple[int, str]]:
    """A heading is one line without a number in it, and names one column."""
    if len(lines) < 2 or any(re.match(r"[-+.]?\d", word) for word in _words(lines[0][1])):
        return lines
    number, heading = lines[0]
    if re.search(r"[,;\t]\s*\w", heading):
        raise ParseError(f"{source}:{number}: several columns; give one length a line, or all on one line", number)
    return lines[1:]


def parse_lengths(text: str, source: str) -> list[int]:
    """One column with an optional heading, or one list, which may be folded. Never a guess at "1,024" or a table."""
    if text.count("[") > 1:
        raise ParseError(f"{source}: several lists or columns; give one list of lengths")
    with contextlib.suppress(ValueError):
        if text.lstrip().startswith("["):
            text = " ".join(map(str, json.loads(text)))
    lines = _below_heading([(number, line) for number, line in enumerate(text.splitlines(), 1) if _words(line)], source)
    is_list = len(lines) == 1 or any("[" in line for _, line in lines[:1]) or text.lstrip().startswith("[")
    lengths: list[int] = []
    for number, line in lines:
        place = f"{source}:{number}" if len(lines) > 1 or number > 1 else source
        if grouped := re.search(r"\d+[,.]0\d\d(?!\d)|(^|\s)\W*\d{1,3}([,.]\d{3})+\W*(\s|$)", line):
            raise ParseError(
                (
                    f'{place}: "{grouped[0].strip()}" is ambiguous; write numbers without '
                    "thousands separators, and a space between them"
                ),
                number,
            )
        if not is_list and len(_words(line)) > 1:
            raise ParseError(f"{place}: several columns; give one length a line, or all on one line", number)
        for word in _words(line):
            try:
                repeats, length = _parse_word(word)
            except argparse.ArgumentTypeError as error:
                raise ParseError(f"{place}: {error}", number) from None
            if len(lengths) + repeats > MOST_SEQUENCES:
                raise LimitError(f"{place}: more than {MOST_SEQUENCES:,} sequences", number)
            lengths += [length] * repeats
    return lengths
