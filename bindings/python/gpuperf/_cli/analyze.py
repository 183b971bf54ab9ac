"""What a profiler would say of a real kernel, by source line: findings, memory traffic, occupancy and time.

arguments, in the kernel's order:
  1024  0.5  4k     a number
  ptr  ptr+4        a pointer to unknown data, aligned or that many bytes further
  @index.npy        a pointer to this data: a NumPy file, or raw bytes
  null  unknown     a null pointer; any value
  {0:ptr,8:1024}    a struct, by the offsets of its fields; int64(5) or float64(0.5) where one is not 4 bytes

examples:
  gpuperf analyze transpose.cu -d h100 --grid 256x256 --block 32x8 --args ptr,ptr,8192
  gpuperf analyze kernels.ptx -k gather -d a100,l4 --grid 4096 --block 256 --args @index.npy,ptr,ptr,1048576
  gpuperf analyze gemm.cu -d h100 --grid 32x32 --block 256 --args ptr,ptr,ptr,4096 --fail-on bank_conflict
"""

import argparse
import dataclasses
import functools
import re
from pathlib import Path
from typing import Any

from .._analysis import Analysis, Ptx, analyze
from .._demangle import demangle
from .._device import Device
from .._errors import ArgumentError, MissingFactError, NotFoundError, ParseError, UnsupportedError
from .._kernel import Kernel, parse_kernels
from . import analyze_checks, analyze_plot, analyze_view, estimates, launch_args, options, toolkit
from .analyze_source import Sources
from .report import Report, plain

DRAWS = True
SOURCE_SUFFIXES = (".cu", ".cuh")
#: Files that are given in place of PTX by mistake, and what to do about each.
OTHER_FILES = {
    rb"\x7fELF|\x50\xed\x55\xba|!<arch>": 'is compiled; "cuobjdump -ptx" extracts PTX, and --resources takes a cubin',
    rb"(?s)(?!.*\.version).*@triton\.jit": "is Triton source; give gp.analyze() the compiled kernel, or give its PTX",
    rb"(?s)(?!.*\.version).*__global__": "is CUDA source; its name must end in .cu",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help='PTX, or a .cu file for nvcc; "-" is PTX on standard input')
    options.add_device_arguments(parser)
    launch = parser.add_argument_group("the launch")
    launch.add_argument("-k", "--kernel", metavar="NAME", help="any unambiguous part of its name")
    launch.add_argument("--grid", type=options.shape, required=True, help="blocks, as 4096 or 64x64")
    launch.add_argument("--block", type=options.shape, help="threads, as 256 or 32x8 (default: its .reqntid)")
    launch.add_argument("--args", action="append", default=[], metavar="A,B,...", help="with no spaces; see below")
    launch.add_argument(
        "--dynamic-shared", type=options.byte_count, metavar="BYTES", help="per block (default: what it touches)"
    )
    launch.add_argument("--cluster", type=options.shape, help="blocks in a cluster")
    launch.add_argument(
        "--variable", action="append", default=[], metavar="NAME=@FILE", help="a __constant__ or __device__ one's data"
    )
    estimates.add_conditions(launch)
    build = parser.add_argument_group("the build (registers come from ptxas, where it is installed)")
    registers = build.add_mutually_exclusive_group()
    registers.add_argument("--resources", metavar="FILE", help="take them from this cubin or build log")
    registers.add_argument("--registers", type=options.count, metavar="N", help="or take this number")
    build.add_argument("--arch", help="compile for this target (default: each device's)")
    build.add_argument("-I", dest="includes", action="append", default=[], metavar="FOLDER", help="for nvcc")
    build.add_argument("-D", dest="defines", action="append", default=[], metavar="NAME=VALUE", help="for nvcc")
    build.add_argument("--nvcc-flag", action="append", default=[], metavar="FLAG", help="as in --nvcc-flag=-std=c++20")
    depth = parser.add_argument_group("how much")
    depth.add_argument("--full", action="store_true", help="run every block, and not a sample")
    depth.add_argument(
        "--instruction-budget", type=options.count, metavar="N", help="the most to evaluate in a block (default: 5e7)"
    )
    depth.add_argument("--all", action="store_true", help="print every finding and every line")
    analyze_checks.add_arguments(parser)


@dataclasses.dataclass(frozen=True)
class Build:
    ptx: Ptx
    symbol: str
    resources: Kernel | list[Kernel] | None
    origin: str  #: of the registers, or why there are none
    names: dict[str, str] = dataclasses.field(default_factory=dict)


class Builder:
    """The file's kernel for each architecture, built once."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments, self.data = arguments, options.read_input(arguments.file)
        self.name = "standard input" if arguments.file == "-" else arguments.file
        self.is_source = Path(arguments.file).suffix.lower() in SOURCE_SUFFIXES
        self.given = arguments.resources and options.read_input(arguments.resources)
        self.sources = Sources(self.name, self.data, is_ptx=not self.is_source)
        self.for_arch = functools.cache(self._build)
        if arguments.arch and not re.fullmatch(r"sm_\d{2,3}[af]?", arguments.arch):
            raise ArgumentError(f"--arch {arguments.arch}: write it as sm_80 or sm_90a")
        if self.is_source:
            return
        if arguments.includes or arguments.defines or arguments.nvcc_flag:
            raise ArgumentError(f"-I, -D and --nvcc-flag are for a .cu file, and {self.name} is taken as PTX")
        for pattern, cause in OTHER_FILES.items():
            if re.match(pattern, self.data[: 1 << 16]):
                raise ParseError(f"{self.name} {cause}")

    def _symbol(self, ptx: Ptx) -> str:
        try:
            return ptx.symbol(self.arguments.kernel)
        except NotFoundError as error:
            raise NotFoundError(str(error).replace("; name one:", "; name one with -k:", 1)) from None

    def _build(self, arch: str) -> Build:
        arguments = self.arguments
        # From sm_90 on, the target with "a" is the one that has all of the architecture's instructions.
        target = arguments.arch or arch + "a" * (int(arch[3:]) >= 90)
        if self.is_source:
            compiled = toolkit.compile_source(
                self.name,
                self.data,
                target,
                includes=arguments.includes,
                defines=arguments.defines,
                flags=arguments.nvcc_flag,
            )
            ptx = Ptx(compiled.ptx, "the PTX of " + self.name)
            build = Build(ptx, self._symbol(ptx), compiled.kernels, "nvcc", dict(compiled.names))
        else:
            ptx = Ptx(self.data, self.name)
            build = Build(ptx, self._symbol(ptx), None, "ptxas is not installed")
        if arguments.registers is not None:
            return dataclasses.replace(build, resources=Kernel(registers=arguments.registers), origin="--registers")
        if self.given is not None:
            kernels = parse_kernels(self.given, arch=arguments.arch or arch, source=arguments.resources)
            return dataclasses.replace(build, resources=kernels, origin=arguments.resources)
        if self.is_source or not (ptxas := toolkit.find("ptxas")):
            return build
        try:
            kernels = toolkit.assemble(ptxas, self.data, build.symbol, target)
        except toolkit.ToolError as error:
            return dataclasses.replace(build, origin=": ".join([str(error), *error.excerpt[:1]]))
        return dataclasses.replace(build, resources=kernels, origin="ptxas")


def with_users_names(analysis: Analysis, names: dict[str, str], sources: Sources) -> Analysis:
    def renamed(each: Any) -> Any:
        return dataclasses.replace(each, file=sources.find(toolkit.translated(each.file, names)))

    findings, lines = (tuple(map(renamed, items)) for items in (analysis.findings, analysis.lines))
    return dataclasses.replace(analysis, findings=findings, lines=lines)


def runs_ptx(gpu: Device) -> bool:
    return re.fullmatch(r"sm_\d+", gpu.arch or "") is not None


def study(gpu: Device, builder: Builder, given: dict[str, Any]) -> analyze_view.Case:
    if not runs_ptx(gpu):
        raise UnsupportedError(f"{gpu.id} does not run PTX: its architecture is {gpu.arch or 'not stated'}")
    build = builder.for_arch(gpu.arch)
    try:
        analysis = analyze(gpu, build.ptx, kernel=build.symbol, resources=build.resources, **given)
    except ArgumentError as error:
        name = demangle(build.symbol)
        hint = f"; --args takes {launch_args.FORMS}" if "is missing" in str(error) else ""
        raise ArgumentError(str(error).replace(build.symbol, name[:300]) + hint) from None
    return analyze_view.Case(with_users_names(analysis, build.names, builder.sources), build.origin, str(gpu.arch))


def json_of(analysis: Analysis) -> Any:
    data = plain(analysis)
    data["kernel"]["registers"] = analysis.kernel.registers if analysis.has_registers else None
    return data


def run(arguments: argparse.Namespace) -> Report:
    given = estimates.pick(arguments, "grid block cluster dynamic_shared full instruction_budget launch_mode cache")
    given |= {"args": launch_args.parse(arguments.args), "variables": launch_args.variables(arguments.variable)}
    builder, cases, lacking = Builder(arguments), [], []
    is_all = "all" in arguments.device
    for gpu in (gpu for gpu in options.open_devices(arguments) if runs_ptx(gpu) or not is_all):
        try:
            cases.append(study(gpu, builder, given))
        except (UnsupportedError, MissingFactError, toolkit.ToolError) as error:
            lacking.append((gpu.id, error))
    if not cases:
        raise lacking[0][1]
    left_out = [str(error) if name in str(error) else f"{name}: {error}" for name, error in lacking]
    analyses = [case.analysis for case in cases]
    failed = [failure for each in analyses for failure in analyze_checks.failures(each, arguments)]
    if analyze_checks.are_asked(arguments) and not is_all:
        failed += [f"nothing was checked: {cause}" for cause in left_out]
    results = [json_of(each) for each in analyses] if arguments.json else []
    report = Report({"results": results, "unsupported": left_out, "failed_checks": failed}, failed_checks=failed)
    if len(cases) == 1:
        analyze_view.describe(report, cases[0], builder.sources, everything=arguments.all)
        report.draw = functools.partial(analyze_plot.draw_one, analyses[0], builder.sources)
    else:
        analyze_view.compare(report, cases, everything=arguments.all)
        report.draw = functools.partial(analyze_plot.draw_many, analyses)
    report.advise(left_out, "Left out")
    report.caveats(analyze_view.caveats_of(analyses))
    return report
