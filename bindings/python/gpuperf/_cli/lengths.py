"""Lists of sequence lengths, as people type, paste and save them."""

import argparse
import codecs
import re

from .._errors import LimitError, ParseError
from . import options

MOST_SEQUENCES = 10_000_000


def decode_text(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    return data.decode("utf-8-sig", errors="replace")


def _parse_word(word: str) -> tuple[int, int]:
    repeats, _, length = word.rpartition("x")
    return options.count(repeats) if repeats else 1, options.count(length)


def _words(line: str) -> list[str]:
    return [word for word in re.split(r"""[\s,;\[\]"']+""", line.partition("#")[0]) if word]


def parse_lengths(text: str, source: str) -> list[int]:
    """One column with an optional heading, or one list, which may be folded. Never a guess at "1,024" or a table."""
    lines = [(number, line) for number, line in enumerate(text.splitlines(), 1) if _words(line)]
    while len(lines) > 1 and not re.match(r"[-+.]?\d", _words(lines[0][1])[0]):
        del lines[0]
    is_list = len(lines) == 1 or any("[" in line for _, line in lines[:1]) or text.lstrip().startswith("[")
    lengths: list[int] = []
    for number, line in lines:
        place = f"{source}:{number}" if len(lines) > 1 or number > 1 else source
        if grouped := re.search(r"\d+[,.]0\d\d(?!\d)|^\W*\d{1,3}([,.]\d{3})+\W*$", line):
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
