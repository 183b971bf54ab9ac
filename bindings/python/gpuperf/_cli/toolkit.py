"""Running nvcc and ptxas.

nvcc pastes names into shell commands, where `$(...)` would run. So it gets a copy of the source, links to folders and a
header of definitions, all under plain names in a scratch folder, and what it says is translated back.
"""

import dataclasses
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from .._errors import ArgumentError, Error, FileError
from .._kernel import Kernel, parse_kernels
from .._tables import decode

MOST_MESSAGE_LINES = 20


class ToolError(Error):
    """A compiler's refusal, with what it said."""

    def __init__(self, message: str, output: str) -> None:
        super().__init__(message)
        lines = [
            line for line in output.expandtabs(4).splitlines() if line.strip() and not re.match(r"(ptxas )?info", line)
        ]
        first = next((index for index, line in enumerate(lines) if re.search(r"\b(error|fatal)\b", line)), 0)
        self.excerpt = tuple(line[:300] for line in lines[first : first + MOST_MESSAGE_LINES])


@dataclasses.dataclass(frozen=True)
class Compiled:
    ptx: bytes
    kernels: list[Kernel]
    names: Mapping[str, str]  #: the user's name for each path in the scratch folder


def find(tool: str) -> str | None:
    """On the PATH, or else in the toolkit that CUDA_HOME or CUDA_PATH names."""
    homes = (Path(home, "bin") for name in ("CUDA_HOME", "CUDA_PATH") if (home := os.environ.get(name)))
    return shutil.which(tool) or shutil.which(tool, path=os.pathsep.join(map(str, homes)))


def _run(*command: str | Path) -> tuple[bool, str]:
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    except OSError as failure:
        raise FileError(f"{command[0]}: {failure.strerror}") from None
    return done.returncode == 0, done.stdout.decode(errors="replace")


def translated(text: str, names: Mapping[str, str]) -> str:
    return re.sub("|".join(map(re.escape, names)), lambda found: names[found[0]], text) if names else text


def _definition(text: str) -> str:
    if not (found := re.fullmatch(r"([A-Za-z_]\w*(?:\([\w, .]*\))?)(?:=(.*))?", text)):
        raise ArgumentError(f'-D {text}: write NAME or NAME=VALUE, as in "-D TILE=32"')
    return f"#define {found[1]} {'1' if found[2] is None else found[2]}\n"


def _link(link: Path, folder: str) -> dict[str, str]:
    if not Path(folder).is_dir():
        raise FileError(f"-I {folder}: there is no such folder")
    try:
        link.symlink_to(Path(folder).absolute(), target_is_directory=True)
    except OSError as failure:
        raise FileError(f"cannot link to {folder} ({failure.strerror}); compile with nvcc -ptx -lineinfo") from None
    return {f"{link}{os.sep}": "" if folder == "." else folder.rstrip(os.sep) + os.sep}


def compile_source(
    path: str, source: bytes, arch: str, *, includes: Sequence[str], defines: Sequence[str], flags: Sequence[str]
) -> Compiled:
    if not (nvcc := find("nvcc")):
        raise FileError(f"{path} needs nvcc, which is not on the PATH or under CUDA_HOME; give its PTX instead")
    with tempfile.TemporaryDirectory(prefix="gpuperf") as name:
        scratch = Path(name).resolve()
        # Lines are charged to headers in or below the folder of the source, so other folders are linked beside it.
        copy, header = scratch / "own/kernel.cu", scratch / "defines.h"
        copy.parent.mkdir()
        copy.write_bytes(source)
        header.write_bytes(os.fsencode("".join(map(_definition, defines))))
        links = [copy.with_name("folder"), *(scratch / f"include{index}" for index in range(len(includes)))]
        names = {str(copy): path, str(header): "-D"}
        for link, folder in zip(links, [str(Path(path).parent), *includes], strict=True):
            names |= _link(link, folder)
        is_done, output = _run(
            *(nvcc, "-cubin", "-lineinfo", f"-arch={arch}", "-Xptxas=-v", "--keep", f"--keep-dir={scratch}"),
            *(f"-I{link}" for link in links),
            *("-include", str(header), *flags, "-o", str(scratch / "kernel.cubin"), str(copy)),
        )
        written = sorted(scratch.glob("kernel*.ptx"))
        if not is_done or len(written) != 1:
            cause = f"nvcc wrote {len(written)} PTX files for" if is_done else "nvcc cannot compile"
            hint = "; give --arch a target that it has, such as sm_75" * ("Unsupported gpu architecture" in output)
            raise ToolError(f"{cause} {path} for {arch}{hint}", translated(output, names))
        has_kernels = "Compiling entry function" in output
        return Compiled(written[0].read_bytes(), parse_kernels(output, source="nvcc") if has_kernels else [], names)


def assemble(ptxas: str, ptx: bytes, symbol: str, arch: str) -> list[Kernel]:
    """What ptxas makes of one kernel for `arch`, or where it cannot, for the target that the PTX states."""
    with tempfile.TemporaryDirectory(prefix="gpuperf") as scratch:
        copy = Path(scratch, "kernel.ptx")

        def attempt(text: str, target: str) -> tuple[bool, str]:
            copy.write_bytes(text.encode("ascii", errors="replace"))
            return _run(ptxas, "-v", f"-arch={target}", f"--entry={symbol}", "-o", copy.with_suffix(".cubin"), copy)

        text = re.sub(r"\r\n?", "\n", decode(ptx))
        stated = re.search(r"^[ \t]*\.target\s+(sm_\w+)", text, re.MULTILINE)
        for target in dict.fromkeys([arch, stated[1] if stated else arch]):
            is_done, output = attempt(text, target)
            # Triton states the version of its own ptxas, whatever instructions the kernel uses.
            if newest := re.search(r"Unsupported \.version .* current version is '([\d.]+)'", output):
                text = re.sub(r"^[ \t]*\.version\s+[\d.]+", f".version {newest[1]}", text, count=1, flags=re.MULTILINE)
                is_done, output = attempt(text, target)
            if is_done:
                return parse_kernels(output, source="ptxas")
        raise ToolError("ptxas refuses it", re.sub(rf"ptxas ({re.escape(str(copy))}, )?| +(?= :)", "", output))
