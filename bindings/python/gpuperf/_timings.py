"""Tables of measured times, as problems for the time models."""

import ctypes
import dataclasses
import difflib
import inspect
import re
from collections.abc import Callable, Container
from typing import Any

from . import _problems
from ._errors import Error
from ._tables import Table, read_table

#: A table is of the first kind whose columns it has. Its other columns are that function's options.
KINDS: dict[tuple[str, ...], Callable[..., ctypes.Structure]] = {
    ("m", "n", "k"): _problems.gemm_problem,
    ("batch", "q_heads", "kv_heads", "head_dim", "q_len", "kv_len"): _problems.attention_problem,
    ("bytes_read", "bytes_written"): _problems.elementwise_problem,
    ("bytes", "ranks"): _problems.collective_problem,
    ("bytes", "pinned"): _problems.transfer_problem,
}
ALIASES = {"launch": "launch_mode", "dtype": "format", "kv_dtype": "kv_format", "batch_size": "batch", "gpu": "device"}
UNITS = {"ns": 1e-9, "us": 1e-6, "usec": 1e-6, "ms": 1e-3, "msec": 1e-3, "s": 1.0, "sec": 1.0, "seconds": 1.0}
UNITS |= {"nanoseconds": 1e-9, "microseconds": 1e-6, "milliseconds": 1e-3}
TRUTH = {"1": True, "true": True, "yes": True, "y": True, "0": False, "false": False, "no": False, "n": False}


@dataclasses.dataclass(frozen=True)
class Timing:
    problem: ctypes.Structure
    seconds: float
    place: str  #: file and line
    cells: dict[str, str]


def _time_column(table: Table, options: Container[str]) -> tuple[str, float]:
    found = [
        name
        for name in table.columns
        if name in UNITS or (name not in options and re.search(r"(^|_)(time|latency|duration|runtime)(_|$)", name))
    ]
    first_line = table.rows[0][0] - 1
    if len(found) != 1:
        raise table.fail(
            first_line, f"there must be one column of times, such as time_us, not {len(found)}: {', '.join(found)}"
        )
    if (unit := found[0].rpartition("_")[2]) not in UNITS:
        raise table.fail(first_line, f"the column {found[0]} must name its unit, as time_us or time (ms) do")
    return found[0], UNITS[unit]


def _value(table: Table, line: int, row: dict[str, str], column: str, parameter: inspect.Parameter) -> Any:
    text = row[column]
    if isinstance(parameter.default, bool):
        if (truth := TRUTH.get(re.sub(r"[.,]0*$", "", text.lower()))) is None:
            raise table.fail(line, f'{column}: "{text[:40]}" is neither 1 nor 0')
        return truth
    if isinstance(parameter.default, str) or parameter.name.endswith("format") or parameter.name == "accumulate":
        return text
    if parameter.name.startswith("network_"):
        return table.real(line, row, column)
    return table.whole(line, row, column)


def read_timings(data: bytes, source: str, defaults: dict[str, Any]) -> list[Timing]:
    """`defaults` are options for rows that leave them blank, where their kind has them."""

    def kind_of(columns: list[str]) -> tuple[str, ...] | None:
        return next((needed for needed in KINDS if set(needed) <= {ALIASES.get(name, name) for name in columns}), None)

    table = read_table(
        data, source, lambda columns: bool(kind_of(columns)), "; or ".join(", ".join(each) for each in KINDS)
    )
    needed = kind_of(table.columns) or ()
    parameters = inspect.signature(KINDS[needed]).parameters
    columns = {ALIASES.get(name, name): name for name in table.columns}
    for name in columns:
        close = difflib.get_close_matches(name, parameters, 1, 0.8)
        if close and close[0] not in columns:
            raise table.fail(table.rows[0][0] - 1, f'the column "{name}" is unknown (did you mean "{close[0]}"?)')
    time_column, unit_seconds = _time_column(table, parameters)
    timings = []
    for line, row in table.rows:
        time = table.real(line, row, time_column)
        if not 1e-8 < time * unit_seconds < 1e4:
            raise table.fail(line, f"{time_column}: {row[time_column]} is no time that a kernel takes")
        options = {name: value for name, value in defaults.items() if name in parameters}
        for name, column in columns.items():
            if name in parameters and (row[column] or name in needed):
                options[name] = _value(table, line, row, column, parameters[name])
        try:
            problem = KINDS[needed](**options)
        except Error as error:
            raise table.fail(line, str(error)) from None
        timings.append(
            Timing(
                problem,
                time * unit_seconds,
                f"{source}:{line}",
                {name: row[column] for name, column in columns.items()},
            )
        )
    return timings
