"""Fit a device's constants to your own timings, and write a device file.

examples:
  gpuperf calibrate gemm.csv attention.csv -d h100 -o my-h100.yaml
  gpuperf gemm 4096 4096 4096 -d my-h100.yaml

A table's columns are m, n, k; or batch, q_heads, kv_heads, head_dim, q_len, kv_len; or bytes_read, bytes_written;
or bytes, ranks; or bytes, pinned. It may have others, named as Python's options are (format, launch_mode, cache),
and needs a time with its unit: time_us, "Time (ms)".
"""

import argparse
import functools
import os
from pathlib import Path
from typing import TYPE_CHECKING

from .._calibration import Calibration, calibrate
from .._errors import ArgumentError, FileError
from . import estimates, options, units
from .progress import progress_bar
from .report import Report

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DRAWS = True


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tables", nargs="+", metavar="CSV")
    options.add_device_arguments(parser)
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="FILE", help="the device file to write")
    parser.add_argument("--id", help="of the new device (default: the old one's, and -calibrated)")
    estimates.add_conditions(parser)


def draw(done: Calibration, figure: "Figure") -> None:
    axes = figure.subplots()
    measured, *predicted = zip(*done.aside, strict=True)
    for label, seconds in zip(("before", "after"), predicted, strict=True):
        axes.semilogx(
            measured, [100 * (own / time - 1) for own, time in zip(seconds, measured, strict=True)], ".", label=label
        )
    axes.axhline(0, color="black", linewidth=0.5)
    axes.set(xlabel="measured time", ylabel="error, %", title="The rows that were set aside")
    units.log_axis(axes.xaxis, units.seconds)
    axes.legend()


def write_whole(path: Path, text: str) -> None:
    """Through a second file, so that a failure leaves an old one as it was."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)
    except OSError as failure:
        draft.unlink(missing_ok=True)
        raise FileError(f"{path}: {failure.strerror}") from None


def run(arguments: argparse.Namespace) -> Report:
    if arguments.output.suffix.lower() not in (".yaml", ".yml") or not arguments.output.parent.is_dir():
        raise ArgumentError(f"-o {arguments.output}: the name must end in .yaml, and its folder must exist")
    gpu, settings = options.open_device(arguments), estimates.pick(arguments, "id launch_mode cache")
    with progress_bar("Fitting") as progress:
        done = calibrate(gpu, arguments.tables, progress=progress, **settings)
    write_whole(arguments.output, done.text)
    report = Report(
        {"device": done.device.id, "output": str(arguments.output), "errors": done.errors},
        draw=functools.partial(draw, done),
    )
    report.answer(f"Wrote {done.device.id} to {arguments.output}")
    report.say("Mean errors on the rows that were set aside; the file is then fitted to all rows.")
    report.table(
        ["model", "rows", "set aside", "constants", "before", "after"],
        (
            [
                each.model,
                *(f"{count:,}" for count in (each.rows, each.rows_aside, each.constants)),
                *map(units.percent, (each.error_before, each.error_after)),
            ]
            for each in done.errors
        ),
    )
    report.advise(
        f"the fit did not improve {each.model}; measure more sizes, or keep {gpu.id}"
        for each in done.errors
        if each.error_after > each.error_before
    )
    return report
