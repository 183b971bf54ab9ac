"""Tables of text as people and spreadsheets save them."""

import codecs
import csv
import dataclasses
import io
import re
from collections.abc import Callable, Iterator

from ._errors import ParseError

HEADER_SEARCH_LINES = 50
_COMMENT = re.compile(r"\s*#(?![A-Z/0]+[!?]$|N/A$|NV$)")  # a spreadsheet's error, such as #DIV/0!, is a cell
_GROUPED = re.compile(r"\d{1,3}([.,' \u00a0\u202f\u2019_])\d{3}(\1\d{3})*")


def decode(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def key_of(title: str) -> str:
    """`Time (µs)` is `time_us`."""
    return re.sub(r"[^a-z0-9]+", "_", re.sub("[µμ]", "u", title.lower())).strip("_")


@dataclasses.dataclass
class Table:
    source: str
    columns: list[str]
    rows: list[tuple[int, dict[str, str]]]  #: each with its line
    _marks: dict[str, str] = dataclasses.field(default_factory=dict)

    def fail(self, line: int, cause: str) -> ParseError:
        return ParseError(f"{self.source}:{line}: {cause}", line)

    def whole(self, line: int, row: dict[str, str], column: str) -> int:
        """In a count, a mark before three digits can only part thousands."""
        text = row[column]
        if _GROUPED.fullmatch(text) and text[0] != "0":
            return int(re.sub(r"\D", "", text))
        if plain := re.fullmatch(r"\+?(\d{1,20})([.,]0*)?", text, re.ASCII):
            return int(plain[1])
        if re.fullmatch(r"\d+([.,]\d+)?[eE]\+?\d{1,2}", text, re.ASCII) and float(text.replace(",", ".")).is_integer():
            return int(float(text.replace(",", ".")))
        raise self.fail(line, f'{column}: "{text[:40]}" is not a whole number')

    def _decimal_mark(self, column: str) -> str:
        """The one that the column's numbers show. `1,234` alone could be either."""
        marks, doubtful = {}, None
        for line, row in self.rows:
            text = re.sub(r"[' \u00a0\u202f\u2019]", "", row[column])
            if not (found := re.findall(r"[.,]", text)):
                continue
            if _GROUPED.fullmatch(text) and text[0] != "0" and len(found) == 1:
                doubtful = doubtful or (line, text, found[0])
            else:
                marks[{".": ",", ",": "."}[found[0]] if found[1:] and len(set(found)) == 1 else found[-1]] = line
        if len(marks) > 1:
            raise self.fail(
                max(marks.values()), f"{column}: some numbers have a decimal point, and others a decimal comma"
            )
        if not marks and doubtful and doubtful[2] == ",":
            raise self.fail(
                doubtful[0], f'{column}: the comma in "{doubtful[1]}" could be decimal or part thousands; write a point'
            )
        return next(iter(marks), ".")

    def real(self, line: int, row: dict[str, str], column: str) -> float:
        mark = self._marks[column] = self._marks.get(column) or self._decimal_mark(column)
        text = "".join(c for c in row[column] if c == mark or c not in ".,' \u00a0\u202f\u2019").replace(mark, ".")
        if not re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?", text, re.ASCII):
            raise self.fail(line, f'{column}: "{row[column][:40]}" is not a number')
        return float(text)


def _records(text: str, delimiter: str, source: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells) and not _COMMENT.match(cells[0]):
                yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as failure:
        raise ParseError(f"{source}:{reader.line_num}: {failure}", reader.line_num) from None


def read_table(data: bytes, source: str, is_header: Callable[[list[str]], bool], wanted: str) -> Table:
    """The rows under the first line that `is_header` accepts, so titles above it do no harm."""
    text = decode(data)
    for delimiter in ",;\t|":
        records = _records(text, delimiter, source)
        for line, titles in records:
            columns = [key_of(title) for title in titles]
            if is_header(columns):
                return _fill(Table(source, columns, []), line, records)
            if line > HEADER_SEARCH_LINES:
                break
    raise ParseError(f"{source}: no line is a header with {wanted}")


def _fill(table: Table, header_line: int, records: Iterator[tuple[int, list[str]]]) -> Table:
    if twice := [name for index, name in enumerate(table.columns) if name and name in table.columns[:index]]:
        raise table.fail(header_line, f"two columns are named {twice[0]}")
    for line, cells in records:
        if any(cells[len(table.columns) :]):
            raise table.fail(
                line, f"it has {len(cells)} cells under {len(table.columns)} titles; is a decimal comma unquoted?"
            )
        if [key_of(cell) for cell in cells] != table.columns:  # files that were joined repeat their header
            table.rows.append((line, dict(zip(table.columns, cells + [""] * len(table.columns), strict=False))))
    if not table.rows:
        raise table.fail(header_line, "there are no rows under this header")
    return table
