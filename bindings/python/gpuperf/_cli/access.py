"""The sectors or bank conflicts of a memory access.

examples:
  gpuperf access -d h100 --stride 128
  gpuperf access -d h100 --space global --stride 24 --width 8
"""

import argparse

from .._access import Pattern, bank_conflicts, coalescing
from . import options, units
from .report import Report, plain


def addresses(text: str) -> list[int | None]:
    return [None if word == "-" else options.byte_count(word) for word in text.replace(",", " ").split()]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_device_arguments(parser)
    form = parser.add_mutually_exclusive_group(required=True)
    form.add_argument("--stride", type=options.byte_count, metavar="BYTES", help="from one lane to the next")
    form.add_argument("--addresses", type=addresses, metavar="A,B,-", help='bytes, a lane each; "-" is inactive')
    parser.add_argument("--space", choices=["shared", "global"], default="shared", help="default: shared")
    parser.add_argument("--op", default="load", help="load, store, atomic, ldmatrix.x4, cp.async.ca and so on")
    parser.add_argument("--width", type=options.byte_count, metavar="BYTES", help="per lane (default: 4)")


def run(arguments: argparse.Namespace) -> Report:
    gpu = options.open_device(arguments)
    shape = {"width": arguments.width, "op": arguments.op}
    pattern = (
        Pattern(arguments.addresses, **shape)
        if arguments.stride is None
        else Pattern.strided(arguments.stride, **shape)
    )
    if arguments.space == "shared":
        banks = bank_conflicts(gpu, pattern)
        report = Report({"device": gpu.id} | plain(banks))
        report.answer(
            f"{units.counted(banks.wavefronts, 'wavefront')} on {gpu.id}, with "
            f"{units.counted(banks.conflicts, 'conflict')}"
        )
        report.caveats(banks.caveats)
    else:
        sectors = coalescing(gpu, pattern)
        report = Report({"device": gpu.id} | plain(sectors))
        report.answer(
            f"{units.counted(sectors.sectors, 'sector')} in {units.counted(sectors.lines, 'line')} on {gpu.id}: "
            f"{sectors.bytes_moved:,} B moved to use {sectors.bytes_used:,} B"
        )
        report.caveats(sectors.caveats)
    return report
