"""Thresholds on an analysis, for a project's CI. What cannot be shown to pass, fails."""

import argparse
import difflib
from collections.abc import Iterator

from .. import _abi
from .._analysis import Analysis
from .._errors import ArgumentError
from . import options, units
from .occupancy_view import short_name

KINDS = ("any", "fault", "cost", "unknown")
#: The codes of findings that are no faults. A fault fails every check.
CODES = (
    *(
        code.name.lower()
        for code in _abi.AdviceCode
        if _abi.AdviceCode.BANK_CONFLICT <= code < _abi.AdviceCode.SPREAD_LANES
    ),
    *("spills", "partial_warp", "tail_wave"),
)


def _codes(text: str) -> list[str]:
    codes = [code.strip().lower().replace("-", "_") for code in text.split(",")]
    if unknown := [code for code in codes if code not in (*KINDS, *CODES)]:
        raise argparse.ArgumentTypeError(f'"{unknown[0]}" is no finding; there are: {", ".join(KINDS + CODES)}')
    return codes


def _limit(text: str) -> tuple[str, int]:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise argparse.ArgumentTypeError(f'"{text}" has no limit; write it as shared_conflicts=0')
    return key, options.byte_count(value) if key.endswith("_bytes") else options.count(value)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("checks, which exit with 1")
    group.add_argument(
        "--fail-on",
        type=_codes,
        action="extend",
        default=[],
        metavar="CODE,...",
        help="findings such as bank_conflict, or " + ", ".join(KINDS),
    )
    group.add_argument(
        "--max", type=_limit, action="append", default=[], metavar="COUNTER=N", help="a counter's worst case over N"
    )
    group.add_argument("--min-occupancy", type=options.share, metavar="SHARE", help="less than this, as in 50%%")
    group.add_argument("--max-time", type=options.amount("seconds"), metavar="TIME", help="an estimate over 200us, say")


def are_asked(arguments: argparse.Namespace) -> bool:
    return bool(arguments.fail_on or arguments.max) or (arguments.min_occupancy, arguments.max_time) != (None, None)


def _over_limits(analysis: Analysis, limits: list[tuple[str, int]]) -> Iterator[str]:
    for key, limit in limits:
        if key not in analysis.counters:
            close = difflib.get_close_matches(key, analysis.counters, n=1)
            hint = f'did you mean "{close[0]}"?' if close else "--json lists them"
            raise ArgumentError(f'--max: there is no counter "{key}" ({hint})')
        if analysis.worst_counters[key] > limit:
            yield f"{key} is {units.span(analysis.counters[key], analysis.worst_counters[key])}, over {limit:,}"


def _causes(analysis: Analysis, arguments: argparse.Namespace) -> Iterator[str]:
    wanted = {*arguments.fail_on}
    for finding in analysis.findings:
        if finding.kind == "fault" or wanted & {"any", finding.kind, finding.code}:
            yield f"{finding.file}:{finding.line}: {finding.cause}"
    yield from _over_limits(analysis, arguments.max)
    if (least := arguments.min_occupancy) is not None:
        if analysis.occupancy.occupancy < least:
            yield f"occupancy is {units.percent(analysis.occupancy.occupancy)}, below {units.percent(least)}"
        elif not analysis.has_registers:
            yield "occupancy is not known without registers; give --resources or --registers"
    if (most := arguments.max_time) is not None:
        if analysis.estimate is None:
            yield f"there is no time to check: {analysis.no_estimate_cause}"
        elif analysis.estimate.seconds > most:
            yield f"it takes {units.seconds(analysis.estimate.seconds)}, over {units.seconds(most)}"


def failures(analysis: Analysis, arguments: argparse.Namespace) -> list[str]:
    causes = _causes(analysis, arguments) if are_asked(arguments) else ()
    return [f"{short_name(analysis.kernel)} on {analysis.device}: {cause}" for cause in causes]
