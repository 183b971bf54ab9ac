"""The arrival column of a trace: numbers, or dates and times as programs and spreadsheets write them."""

import datetime
import functools
import re

from ._errors import ParseError
from ._tables import Table

_MOMENT = re.compile(
    r"(?:(?P<date>\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4})(?:T|,?\s+))?(?P<hour>\d{1,2}):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-6]\d(?:[.,]\d+)?))?\s*(?P<half>[AP]M)?\s*(?:Z|UTC|(?P<sign>[+-])(?P<zone>\d\d:?\d\d))?",
    re.ASCII | re.IGNORECASE,
)
_MINUTES = re.compile(r"(\d\d):(\d\d[.,]\d+)", re.ASCII)
_UNITS = {"s": 1, "sec": 1, "seconds": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
DAY_SECONDS = 86400
Arrivals = tuple[list[float], tuple[str, ...]]


@functools.lru_cache(maxsize=64)
def _day(date: str, day_first: bool) -> int:
    first, second, third = re.split(r"[-/.]", date)
    year, month, day = (
        (first, second, third) if len(first) > 2 else (third, second, first) if day_first else (third, first, second)
    )
    return datetime.date(int(year) + (2000 if len(year) < 3 else 0), int(month), int(day)).toordinal()


def _moment(found: re.Match[str], day_first: bool) -> tuple[int, float]:
    """Whole minutes and seconds, apart, so that the date takes no precision from the fraction."""
    hour = int(found["hour"])
    if found["half"]:
        hour = hour % 12 + (12 if found["half"].upper() == "PM" else 0)
    minutes = ((_day(found["date"], day_first) if found["date"] else 0) * 24 + hour) * 60 + int(found["minute"])
    if zone := found["zone"]:
        minutes -= int(found["sign"] + "1") * (int(zone[:2]) * 60 + int(zone[-2:]))
    return minutes, float((found["second"] or "0").replace(",", "."))


def _dated(table: Table, column: str, day_first: bool) -> list[float]:
    moments = []
    for line, row in table.rows:
        try:
            if not (found := _MOMENT.fullmatch(row[column])):
                raise ValueError
            moments.append(_moment(found, day_first))
        except ValueError:
            raise table.fail(line, f'{column}: "{row[column][:40]}" is not a date and time') from None
    start = moments[0]
    return _sorted(table, column, [round((m - start[0]) * 60 + (s - start[1]), 9) for m, s in moments])


def _dates(table: Table, column: str) -> Arrivals:
    line, first = table.rows[0][0], table.rows[0][1][column]
    readings, failures = [], []
    for day_first in (False, True) if re.match(r"\d\d?[-/.]", first) else (False,):
        try:
            readings.append(_dated(table, column, day_first))
        except ParseError as failure:
            failures.append(failure)
    if not readings:
        raise max(failures, key=lambda failure: failure.line or 0)
    if readings[0] != readings[-1]:
        raise table.fail(line, f'{column}: "{first[:40]}" could have the day or the month first; write 2024-12-31')
    is_coarse = readings[0][-1] > 0 and all(each % 60 == 0 for each in readings[0])
    return readings[0], (("the times have no seconds, so each minute's requests arrive at once",) if is_coarse else ())


def _without_hours(table: Table, column: str) -> Arrivals:
    """Excel saves a time that has a fraction as `17:04.0`."""
    seconds: list[float] = []
    hours = 0
    for line, row in table.rows:
        if not (found := _MINUTES.fullmatch(row[column])):
            raise table.fail(line, f'{column}: "{row[column][:40]}" is not minutes and seconds, as the first row is')
        within = int(found[1]) * 60 + float(found[2].replace(",", "."))
        hours += bool(seconds) and hours * 3600 + within < seconds[-1] - 1800
        seconds.append(hours * 3600 + within)
    note = "the times have lost their hours, as a spreadsheet saves them; no gap is taken to be over half an hour"
    return _sorted(table, column, [round(each - seconds[0], 9) for each in seconds]), (note,)


def _unit(column: str, prompt_column: str, first: float) -> tuple[float, str | None]:
    """In seconds, with a note where only the size of the numbers shows it."""
    if stated := _UNITS.get(column.rpartition("_")[2]):
        return stated, None
    for least, unit, name in (1e17, 1e-9, "nanoseconds"), (1e14, 1e-6, "microseconds"), (1e11, 1e-3, "milliseconds"):
        if first > least:
            return unit, f"{column} is taken as {name} since 1970"
    if (column, prompt_column) == ("timestamp", "input_length"):  # Mooncake's
        return 1e-3, None
    if prompt_column == "contexttokens" and 36526 < first < 73050:  # Azure's, whose times are dates
        return DAY_SECONDS, f"{column} is taken as a spreadsheet's days since 1900"
    return 1, None


def _numbers(table: Table, column: str, prompt_column: str) -> Arrivals:
    numbers = [table.real(line, row, column) for line, row in table.rows]
    if numbers[0] < 0:
        raise table.fail(table.rows[0][0], f"{column} is negative")
    unit, note = _unit(column, prompt_column, numbers[0])
    return _sorted(table, column, [(each - numbers[0]) * unit for each in numbers]), (note,) if note else ()


def _sorted(table: Table, column: str, seconds: list[float]) -> list[float]:
    for index in range(1, len(seconds)):
        if (early := seconds[index - 1] - seconds[index]) > 0:
            raise table.fail(table.rows[index][0], f"it arrives {early:.6g} s before the row above; sort by {column}")
    return seconds


def read_arrivals(table: Table, column: str, prompt_column: str) -> Arrivals:
    """Seconds from the first request, and what had to be assumed."""
    first = table.rows[0][1][column]
    if _MINUTES.fullmatch(first):
        return _without_hours(table, column)
    return _dates(table, column) if ":" in first else _numbers(table, column, prompt_column)
