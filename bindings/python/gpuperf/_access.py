"""Access patterns, and their cost in shared and global memory."""

import ctypes
import dataclasses
from collections.abc import Iterable
from typing import Any

from . import _abi
from ._device import DeviceLike, handle_of
from ._errors import ArgumentError
from ._library import Handle, ask, ask_list, ask_value, call, struct
from ._results import expect, integer_array, result

INACTIVE = 2**64 - 1


def op_id(op: str) -> int:
    return int(ask_value("op_parse", ctypes.c_int32, op))


class Pattern:
    """One instruction's byte addresses, a thread each, where None is an inactive lane. Threads fill warps in order.

    `width` is bytes per lane: by default 4, or the only width that `op` has. `op` is load, store, atomic, ldmatrix.x1,
    .x2 or .x4, stmatrix likewise, cp.async.ca or cp.async.cg. `source_addresses` are the global side of a cp.async.
    """

    def __init__(
        self,
        addresses: Iterable[int | None],
        *,
        width: int | None = None,
        op: str = "load",
        source_addresses: Iterable[int | None] | None = None,
        warp_size: int | None = None,
    ) -> None:
        own = integer_array(addresses, "addresses", inactive=INACTIVE)
        sources = (
            None if source_addresses is None else integer_array(source_addresses, "source_addresses", inactive=INACTIVE)
        )
        if sources is not None and len(sources) != len(own):
            raise ArgumentError(f"there are {len(own)} addresses and {len(sources)} source addresses")
        lanes = struct(
            _abi.Lanes, op=op_id(op), width_bytes=checked_width(width), warp_size=warp_size, threads=len(own)
        )
        lanes.addresses = ctypes.addressof(own)
        lanes.source_addresses = None if sources is None else ctypes.addressof(sources)
        self._handle = Handle("pattern", "pattern_create", lanes)
        self._recipe: tuple[Any, ...] | None = None

    @classmethod
    def _made_by(cls, handle: Handle, method: str, *arguments: Any, **options: Any) -> "Pattern":
        """Remembers the call that made it, which is what a pickle carries."""
        pattern = cls.__new__(cls)
        pattern._handle = handle
        pattern._recipe = (method, arguments, options)
        return pattern

    @classmethod
    def strided(
        cls, stride: int, *, width: int | None = None, op: str = "load", base: int = 0, threads: int | None = None
    ) -> "Pattern":
        """Thread t touches byte `base + t * stride`. The default is one warp of whichever device is asked."""
        if threads == 0:
            raise ArgumentError("threads is 0; a pattern has at least one")
        handle = Handle(
            "pattern", "pattern_create_strided", op_id(op), checked_width(width), base, stride, threads or 0
        )
        return cls._made_by(handle, "strided", stride, width=width, op=op, base=base, threads=threads)

    @property
    def _lanes(self) -> _abi.Lanes:
        return ask("pattern_describe", _abi.Lanes, self._handle)

    def _listed(self, pointer: int) -> list[int | None]:
        values = (ctypes.c_uint64 * (self.threads * self.iterations)).from_address(pointer)
        return [None if value > INACTIVE // 2 else value for value in values]

    @property
    def op(self) -> str:
        return str(call("op_name", self._lanes.op).decode())

    @property
    def width(self) -> int:
        return self._lanes.width_bytes

    @property
    def threads(self) -> int:
        return self._lanes.threads

    @property
    def iterations(self) -> int:
        return self._lanes.iterations

    @property
    def addresses(self) -> list[int | None]:
        """Those of every thread, iteration by iteration."""
        return self._listed(self._lanes.addresses)

    @property
    def source_addresses(self) -> list[int | None] | None:
        return self._listed(self._lanes.source_addresses) if self._lanes.source_addresses else None

    def __reduce__(self) -> tuple[Any, ...]:
        options = {"width": self.width, "op": self.op, "warp_size": self._lanes.warp_size}
        return _restore, self._recipe or (
            None,
            (self.addresses,),
            options | {"source_addresses": self.source_addresses},
        )

    def __repr__(self) -> str:
        return f"<Pattern: {self.op} of {self.width} bytes, {self.threads} threads x {self.iterations}>"


def _restore(method: str | None, arguments: tuple[Any, ...], options: dict[str, Any]) -> Pattern:
    return expect((getattr(Pattern, method) if method else Pattern)(*arguments, **options), Pattern, "pattern")


def checked_width(width: int | None) -> int:
    if width == 0:
        raise ArgumentError("width is 0; a lane moves at least one byte")
    return width or 0


@dataclasses.dataclass(frozen=True)
class BankConflicts:
    """The cost in shared memory, over all requests. The `worst_` fields are of the one with the most conflicts."""

    wavefronts: int
    conflicts: int
    ideal_wavefronts: int
    requests: int
    worst_ways: int  #: the N of an N-way conflict
    worst_request: int
    worst_wavefronts: int
    worst_ideal_wavefronts: int
    banks: int
    caveats: tuple[str, ...]


@dataclasses.dataclass(frozen=True)
class Coalescing:
    """The cost in global memory, over all requests. The `worst_` fields are of the one with the most waste."""

    sectors: int
    lines: int
    bytes_moved: int
    bytes_used: int
    ideal_sectors: int
    requests: int
    worst_request: int
    worst_sectors: int
    worst_ideal_sectors: int
    caveats: tuple[str, ...]


@dataclasses.dataclass(frozen=True)
class Footprint:
    """What reaches DRAM from empty caches. `dram_rows` is a heuristic, and None if the row size is not stated."""

    distinct_bytes: int
    dram_bytes: int
    dram_rows: int | None
    caveats: tuple[str, ...]


@dataclasses.dataclass(frozen=True)
class Lane:
    """An active lane. In shared memory, lanes of one phase and bank collide if their wavefronts differ."""

    lane: int
    address: int
    phase: int | None
    bank: int | None
    wavefront: int | None  #: which of its phase's wavefronts serves it
    sector: int | None  #: in global memory, the rank of its sector among those of the request


def handles(gpu: DeviceLike, pattern: Pattern) -> tuple[Handle, Handle]:
    return handle_of(gpu), expect(pattern, Pattern, "pattern")._handle


def bank_conflicts(gpu: DeviceLike, pattern: Pattern) -> BankConflicts:
    """Wavefronts and conflicts in shared memory, or cycles in LDS."""
    return result(BankConflicts, ask("pattern_banks", _abi.Banks, *handles(gpu, pattern)))


def coalescing(gpu: DeviceLike, pattern: Pattern) -> Coalescing:
    """Sectors and lines in global memory."""
    return result(Coalescing, ask("pattern_sectors", _abi.Sectors, *handles(gpu, pattern)))


def footprint(gpu: DeviceLike, pattern: Pattern) -> Footprint:
    """The distinct bytes of a whole pattern, and what DRAM moves for them."""
    raw = ask("pattern_footprint", _abi.Footprint, *handles(gpu, pattern))
    return result(Footprint, raw, dram_rows=raw.dram_rows or (None if raw.dram_bytes else 0))


def request_lanes(gpu: DeviceLike, pattern: Pattern, *, request: int = 0, space: str = "shared") -> list[Lane]:
    """The active lanes of one request, numbered as `worst_request` is."""
    if space not in ("shared", "global"):
        raise ArgumentError(f"space is {space!r}; it must be shared or global")
    found = ask_list("pattern_request", _abi.Lane, *handles(gpu, pattern), _abi.Space[space.upper()], request)
    if space == "shared":
        return sorted((result(Lane, raw, sector=None) for raw in found), key=lambda each: each.lane)
    return [result(Lane, raw, phase=None, bank=None, wavefront=None) for raw in found]
