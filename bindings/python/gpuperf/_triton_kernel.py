"""A Kernel from what Triton has compiled."""

import dataclasses
import re
from typing import Any

from ._device import Device, DeviceLike, device
from ._errors import ArgumentError, UnsupportedError
from ._kernel import Kernel, parse_kernels, pick_kernel

# Options that mean the same for every target.
_PORTABLE_OPTIONS = ("num_stages", "num_ctas", "maxnreg", "enable_fp_fusion", "debug", "sanitize_overflow")


@dataclasses.dataclass(frozen=True, kw_only=True, repr=False)
class TritonKernel(Kernel):
    """A Kernel with the block that Triton launches it in.

    Triton fixes its shared memory as it compiles, so all of that is in `static_shared`; add none for the launch.
    """

    threads: int
    ptx: str | None = None  #: None on AMD
    signature: tuple[str, ...] = ()  #: each parameter's type, such as *fp32; constexpr for one that is built in

    def __repr__(self) -> str:
        shown = ("name", "arch", "threads", "registers", "static_shared", "stack_bytes")
        return f"TritonKernel({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"


def _target_of(gpu: Device) -> tuple[str, int | str, int]:
    """The fields of Triton's GPUTarget."""
    if found := re.fullmatch(r"sm_(\d+)", gpu.arch or ""):
        return "cuda", int(found[1]), gpu["sm.warp_size"]
    if gpu.arch and gpu.arch.startswith("gfx"):
        return "hip", gpu.arch, gpu["sm.warp_size"]
    raise UnsupportedError(f"Triton has no target for {gpu.id}, whose architecture is {gpu.arch or 'not stated'}")


def _compiled_for(compiled: Any, gpu: Device) -> Any:
    metadata, target = compiled.metadata, _target_of(gpu)
    if (metadata.target.backend, metadata.target.arch) == target[:2]:
        return compiled
    import triton
    from triton.backends.compiler import GPUTarget

    options = {name: getattr(metadata, name) for name in _PORTABLE_OPTIONS if hasattr(metadata, name)}
    # The metadata counts the warps that specialisation added, too.
    asked = re.search(r'"ttg\.num-warps" = (\d+)', compiled.asm.get("ttgir", ""))
    options["num_warps"] = int(asked[1]) if asked else metadata.num_warps
    try:
        return triton.compile(compiled.src, target=GPUTarget(*target), options=options)
    except Exception as failure:  # its passes raise whatever they like
        raise UnsupportedError(f"Triton cannot compile {compiled.name} for {gpu.id}: {failure}") from failure


def _signature(source: Any) -> tuple[str, ...]:
    """Empty for a kernel that was compiled from IR."""
    names = getattr(getattr(source, "fn", None), "arg_names", ())
    return tuple(
        "constexpr" if (index,) in source.constants else str(source.signature.get(name, "constexpr"))
        for index, name in enumerate(names)
    )


def triton_kernel(compiled: Any, *, gpu: DeviceLike | None = None) -> TritonKernel:
    """The kernel that triton.compile(), a launch or a warmup() gave back.

    Registers and shared memory differ between targets, so with `gpu` it is compiled again for that one, which need not
    be present.
    """
    if not (hasattr(compiled, "asm") and hasattr(compiled, "metadata")):
        raise ArgumentError(
            f"a {type(compiled).__name__} is no compiled kernel; give what triton.compile() or a launch returns"
        )
    if gpu is not None:
        compiled = _compiled_for(compiled, device(gpu))
    metadata, code = compiled.metadata, compiled.asm
    if "cubin" not in code and "amdgcn" not in code:
        raise UnsupportedError(f"{compiled.name} has neither a cubin nor AMD assembly; it has {', '.join(code)}")
    read = pick_kernel(parse_kernels(code.get("cubin") or code["amdgcn"], source=compiled.name), compiled.name)
    threads = metadata.num_warps * (read.warp_size or metadata.target.warp_size)
    launch = {
        "threads": threads,
        "required_threads": threads,
        "static_shared": read.static_shared + metadata.shared,
        "tensor_memory_columns": getattr(metadata, "tmem_size", None) or 0,
        "cluster_blocks": metadata.num_ctas if metadata.num_ctas > 1 else None,
        "ptx": code.get("ptx"),
        "signature": _signature(compiled.src),
    }
    return TritonKernel(**dataclasses.asdict(read) | launch)
