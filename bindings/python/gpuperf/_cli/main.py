"""Arguments, output and exit status, the same for every verb."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from .._errors import Error
from .._library import VERSION
from . import (
    access,
    analyze,
    attention,
    calibrate,
    collective,
    convolution,
    devices,
    elementwise,
    formats,
    gemm,
    kv,
    occupancy,
    peaks,
    plan,
    replay,
    roofline,
    transfer,
)
from .report import printable

VERBS = (
    analyze,
    devices,
    occupancy,
    access,
    formats,
    peaks,
    roofline,
    gemm,
    attention,
    convolution,
    elementwise,
    collective,
    transfer,
    calibrate,
    kv,
    plan,
    replay,
)
BAD_INPUT = 2


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(BAD_INPUT, f"{self.prog}: {printable(message)} (see {self.prog} --help)\n")


def build_parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="gpuperf",
        description="How a GPU kernel or an LLM batch will behave, with no GPU present.",
        epilog="Exit status: 0 an answer, 1 a failed check, 2 bad input.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"gpuperf {VERSION}")
    verbs = parser.add_subparsers(title="verbs", metavar="VERB")
    for module in VERBS:
        summary, _, examples = (module.__doc__ or "").partition("\n\n")
        # Without abbreviations, a flag added later cannot break a command line that worked.
        verb = verbs.add_parser(
            module.__name__.rpartition(".")[2],
            help=summary,
            description=summary,
            epilog=examples,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        module.add_arguments(verb)
        verb.add_argument("--json", action="store_true", help="print JSON, in bytes, seconds and FLOPs")
        if getattr(module, "DRAWS", False):
            verb.add_argument("--plot", metavar="FILE", help="also draw it, to a .png, .svg or .pdf file")
        verb.set_defaults(run=module.run, verb_parser=verb)
    return parser


def parse(parser: argparse.ArgumentParser, words: Sequence[str]) -> argparse.Namespace:
    """argparse leaves over the rest of a list that a flag interrupts, as in "kv MODEL -b 8 36"."""
    arguments, left_over = parser.parse_known_args(words)
    if not left_over:
        return arguments
    if words[0].startswith("-"):
        parser.error(f"{words[0]} is no verb; flags go after the verb")
    verb: argparse.ArgumentParser = arguments.verb_parser
    return verb.parse_intermixed_args(words[1:])


def main(argv: Sequence[str] | None = None) -> int:
    parser = build_parser()
    arguments = parse(parser, sys.argv[1:] if argv is None else argv)
    if "run" not in arguments:
        parser.print_help()
        return BAD_INPUT
    try:
        report = arguments.run(arguments)
        if getattr(arguments, "plot", None):
            if report.draw is None:  # the answer says why
                report.show(as_json=arguments.json)
            report.save_plot(arguments.plot)
        report.show(as_json=arguments.json)
        sys.stdout.flush()
    except Error as error:
        print(f"gpuperf: {printable(str(error))}", file=sys.stderr)
        for line in getattr(error, "excerpt", ()):
            print("  " + printable(line), file=sys.stderr)
        return BAD_INPUT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains again as it exits
        return 0
    except KeyboardInterrupt:
        return 130
    for failure in report.failed_checks:
        print(f"gpuperf: check failed: {printable(failure)}", file=sys.stderr)
    return 1 if report.failed_checks else 0
