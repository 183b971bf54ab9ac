"""The KV-cache slots that a batch takes, dense and with each block size.

examples:
  gpuperf kv 17 36 45 127 2k --slot-bytes 128KiB
  gpuperf kv --file lengths.txt --block-size 32 --plot kv.png
"""

import argparse
import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._errors import ArgumentError
from .._kv import BLOCK_SIZES, KvSlots, kv_sweep
from .._tables import decode
from . import options, units
from .lengths import parse_lengths
from .report import Report, plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DRAWS = True


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("lengths", nargs="*", metavar="LENGTH", help="tokens of each sequence; 8x4k is eight of 4,096")
    parser.add_argument("--file", help='lengths, one a line or on one line, or as a JSON list; "-" is standard input')
    parser.add_argument("-b", "--block-size", type=options.count, default=16, metavar="N", help="default: 16")
    parser.add_argument("--sweep", type=options.counts, default=BLOCK_SIZES, metavar="N,N", help="sizes to compare")
    parser.add_argument("--slot-bytes", type=options.byte_count, metavar="BYTES", help="KV bytes of one token")


def run(arguments: argparse.Namespace) -> Report:
    lengths = parse_lengths(" ".join(arguments.lengths), "the command line")
    if arguments.file:
        lengths += parse_lengths(decode(options.read_input(arguments.file)), arguments.file)
    if not lengths:
        raise ArgumentError("give the lengths of the sequences, or --file")
    sweep = kv_sweep(lengths, block_sizes=sorted({*arguments.sweep, arguments.block_size}))
    chosen = next(each for each in sweep if each.block_size == arguments.block_size)
    report = Report(plain(chosen) | {"sequences": len(lengths), "slot_bytes": arguments.slot_bytes, "sweep": sweep})
    report.draw = functools.partial(draw, sweep)
    show(report, chosen, sweep, len(lengths), arguments.slot_bytes)
    return report


def show(report: Report, chosen: KvSlots, sweep: Sequence[KvSlots], sequences: int, slot_bytes: int | None) -> None:
    def row(name: str, slots: int, blocks: str, share: float) -> list[str]:
        return [name, f"{slots:,}", blocks, units.percent(share), units.size(slots * slot_bytes) if slot_bytes else ""]

    report.answer(
        f"{units.counted(chosen.tokens, 'token')} in {units.counted(sequences, 'sequence')} take "
        f"{units.counted(chosen.slots, 'slot')} in {units.counted(chosen.blocks, 'block')} of {chosen.block_size}"
    )
    ratio = chosen.dense_slots / chosen.slots if chosen.slots else 1
    report.say(
        f"{chosen.slots - chosen.tokens:,} of them are empty. A dense cache takes "
        f"{chosen.dense_slots:,}: {ratio:.2f} times as many."
    )
    report.say()
    rows = [row("dense", chosen.dense_slots, "", chosen.dense_utilization)]
    rows += [row(str(each.block_size), each.slots, f"{each.blocks:,}", each.utilization) for each in sweep]
    report.table(["block size", "slots", "blocks", "in use", "memory" * bool(slot_bytes)], rows, ">")
    tight = [each for each in sweep if each.utilization >= 0.95]
    if tight and chosen.utilization < 0.95:
        report.advise(
            [
                (
                    f"blocks of {tight[-1].block_size} keep {units.percent(tight[-1].utilization)} of the slots "
                    f"in use, with {tight[-1].blocks:,} table entries"
                )
            ]
        )


def draw(sweep: Sequence[KvSlots], figure: "Figure") -> None:
    axes = figure.subplots()
    labels = ["dense", *(str(each.block_size) for each in sweep)]
    tokens = float(sweep[0].tokens)
    axes.bar(labels, tokens, label="in use")
    axes.bar(
        labels,
        [slots - tokens for slots in (sweep[0].dense_slots, *(each.slots for each in sweep))],
        bottom=tokens,
        color="lightgray",
        label="empty",
    )
    axes.set(xlabel="block size", ylabel="slots", title="KV-cache slots")
    axes.grid(axis="x", visible=False)
    axes.legend()
