"""Reading request traces as they are published, and as spreadsheets save them."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ._errors import ParseError
from ._tables import Table, decode, key_of, read_table
from ._trace_times import read_arrivals

#: The titles that a column goes by, in lower case and without marks.
TITLES = {
    "prompt": "prompttokens contexttokens inputlength inputtoks inputtokens numprefilltokens requesttokens promptlen "
    "inputlen isl",
    "output": "outputtokens generatedtokens outputlength outputtoks numdecodetokens responsetokens completiontokens "
    "outputlen osl",
    "arrival": "arrival arrivals arrivaltime arrivedat timestamp time",
    "hashes": "hashids hashes",
}
WANTED = "prompt and output tokens, such as prompt_tokens and output_tokens"
_UNIT = re.compile(r"_(s|sec|seconds|ms|us|ns)$")


def _named(columns: list[str], role: str) -> list[str]:
    titles = TITLES[role].split()
    return [each for each in columns if (_UNIT.sub("", each) if role == "arrival" else each).replace("_", "") in titles]


def _is_header(columns: list[str]) -> bool:
    return bool(_named(columns, "prompt") and _named(columns, "output"))


def _json_values(text: str, source: str) -> Iterator[tuple[int, Any]]:
    """Objects one after another or in one array, each with its line. Numbers stay text, as in a table."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)
    between = re.compile(r"(?:[\s,\[\]\ufeff\x1a]+|(?:#|//)[^\n]*)*")
    line, end = 1, 0
    counted = 0
    while (gap := between.match(text, end)) and (start := gap.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as failure:
            place = f"{source}:{failure.lineno}:{failure.colno}"
            raise ParseError(f"{place}: not JSON: {failure.msg}", failure.lineno, failure.colno) from None
        except RecursionError:
            raise ParseError(f"{source}:{line}: it is nested too deeply for a request", line) from None
        yield line, value


def _cell(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return " ".join(value)
    return "" if value is None else value.strip() if isinstance(value, str) else type(value).__name__


def _json_table(text: str, source: str) -> Table:
    table = Table(source, [], [])
    keys: dict[str, str] = {}
    for line, value in _json_values(text, source):
        if not isinstance(value, dict):
            raise table.fail(line, "a request must be a JSON object")
        keys.update({key: key_of(key) for key in value.keys() - keys.keys()})
        table.rows.append((line, {keys[key]: _cell(each) for key, each in value.items()}))
    known = sorted(set(keys.values()))
    if not _is_header(known):
        raise ParseError(f"{source}: its objects have no {WANTED}")
    table.columns = [name for role in TITLES for name in _named(known, role)]
    for _, row in table.rows:
        for name in table.columns:
            row.setdefault(name, "")
    return table


def _column(table: Table, role: str) -> str | None:
    names = _named(table.columns, role)
    if len(names) > 1:
        raise ParseError(f"{table.source}: both {names[0]} and {names[1]} could be the {role} column; remove one")
    return names[0] if names else None


def _counts(table: Table, column: str) -> list[int]:
    counts = []
    for line, row in table.rows:
        text = row[column]
        if not text or re.match(r"[-\u2212]\s*\d", text):
            raise table.fail(line, f"{column} is {'negative' if text else 'missing'}")
        counts.append(int(text) if len(text) < 10 and text.isdecimal() else table.whole(line, row, column))
        if counts[-1] >= 2**32:
            raise table.fail(line, f"{column}: {counts[-1]:,} tokens is over the limit of 2^32")
    return counts


def _hashes(table: Table, column: str) -> list[list[int]]:
    """Ids are only compared, so each is replaced by a number of its own, and may be any word."""
    numbers: dict[str, int] = {}
    return [
        [numbers.setdefault(each, len(numbers)) for each in re.findall(r"[^\s,;\[\]]+", row[column])]
        for _, row in table.rows
    ]


def read(data: bytes, source: str) -> tuple[dict[str, Any], tuple[str, ...]]:
    """The arguments of a Trace, and what had to be assumed."""
    text = decode(data)
    is_json = re.match(r"(?:\s*(?:#|//)[^\n]*\n)*\s*(?:\[\s*)?\{", text)
    table = _json_table(text, source) if is_json else read_table(data, source, _is_header, WANTED)
    prompt, output, arrival, hashes = (_column(table, role) for role in TITLES)
    assert prompt and output
    arrivals, assumptions = read_arrivals(table, arrival, prompt) if arrival else (None, ())
    return {
        "prompt_tokens": _counts(table, prompt),
        "output_tokens": _counts(table, output),
        "arrivals": arrivals,
        "hashes": _hashes(table, hashes) if hashes else None,
    }, assumptions
