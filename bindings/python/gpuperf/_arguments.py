"""A kernel's arguments, as the analysis takes them."""

import ctypes
import dataclasses
import enum
import numbers
import re
from collections.abc import Iterable, Mapping
from typing import Any

from . import _abi
from ._errors import ArgumentError
from ._library import integer, struct

_KINDS = _abi.ArgumentKind
#: The CUDA allocator's alignment, past which an address says nothing about an access.
_ALLOCATION_BYTES = 256
#: NumPy's kind and bytes of what a parameter points to, in C++ or in Triton. Bytes and structs may hold anything.
_POINTEES = {
    **dict.fromkeys(("short", "unsigned short", "i16", "u16"), ("iu", 2)),
    **dict.fromkeys(("int", "unsigned int", "i32", "u32"), ("iu", 4)),
    **dict.fromkeys(("long", "unsigned long", "long long", "unsigned long long", "i64", "u64"), ("iu", 8)),
    **dict.fromkeys(("float", "fp32"), ("f", 4)),
    **dict.fromkeys(("double", "fp64"), ("f", 8)),
}


class _Unknown(enum.Enum):
    UNKNOWN = enum.auto()

    def __repr__(self) -> str:
        return "UNKNOWN"


#: An argument that may have any value.
UNKNOWN = _Unknown.UNKNOWN


@dataclasses.dataclass(frozen=True, kw_only=True)
class Pointer:
    """A pointer `offset` bytes into an aligned allocation. `data`, an array or bytes, is what lies at the pointer."""

    offset: int = 0
    data: Any = None


def parameter_types(name: str) -> list[str]:
    """Of a demangled name; none for one that has no list of parameters."""
    types, depth, end = [], 0, len(name) - 1
    for index in reversed(range(len(name) if name.endswith(")") else 0)):
        depth += (name[index] in ")>") - (name[index] in "(<")
        if depth == 0 or (depth == 1 and name[index] == ","):
            types.append(name[index + 1 : end].strip())
            end = index
        if depth == 0:
            break
    return [each for each in reversed(types) if each]


def _is_array(value: Any) -> bool:
    return (
        isinstance(value, bytes | bytearray | memoryview) or hasattr(value, "__array__") or hasattr(value, "typecode")
    )


def _memory_of(data: Any, name: str, declared: str) -> Any:
    """The array as it would lie on the GPU."""
    import numpy as np

    if isinstance(data, bytes | bytearray):
        return np.frombuffer(data, np.uint8)
    try:
        array = np.asarray(data) if _is_array(data) else None
    except (TypeError, ValueError, RuntimeError) as failure:
        raise ArgumentError(f"{name} cannot be read as an array: {failure}") from None
    if array is None or array.dtype.hasobject or array.dtype.kind in "US":
        raise ArgumentError(f"{name} must be bytes, or an array of numbers with the kernel's type, such as int32")
    # NumPy's default is 64 bits, and most kernels' is 32. Misread, every other index would be 0.
    kinds, size = _POINTEES.get(re.sub(r"^\*k?|( const| volatile)*\*( restrict)?$", "", declared), ("", 0))
    if size and array.dtype.kind != "V" and (array.dtype.kind not in kinds or array.itemsize != size):
        raise ArgumentError(f"{name} holds {array.dtype.name}, and the kernel takes {declared}")
    return np.ascontiguousarray(array, array.dtype.newbyteorder("<"))


def _check_order(value: Any, name: str, declared: str) -> None:
    """PTX has one type for pointers and for 64-bit counts, so two that changed places would pass in C."""
    if (
        (declared.endswith("*") or declared.startswith("*"))
        and isinstance(value, int | float)
        and 0 < abs(value) < 2**32
    ):
        raise ArgumentError(f"{name} is the number {value}, and the kernel takes {declared} there")
    if value is None and declared in ("long", "unsigned long", "long long", "i64"):
        raise ArgumentError(f"{name} is a pointer, and the kernel takes {declared} there; give its value")


class Arguments:
    """The C array, and the memory that it points to."""

    def __init__(self, args: Iterable[Any], variables: Mapping[str, Any], types: list[str]) -> None:
        if isinstance(args, str | bytes | Mapping) or not isinstance(args, Iterable):
            raise ArgumentError(f"args must be a list, not {type(args).__name__}")
        if not isinstance(variables, Mapping):
            raise ArgumentError(f"variables must be a dict of arrays by name, not {type(variables).__name__}")
        self._items: list[_abi.Argument] = []
        self._held: list[Any] = []
        for index, value in enumerate(args):
            name, declared = f"argument {index + 1}", types[index] if index < len(types) else ""
            if declared == "constexpr":
                continue
            if isinstance(value, Mapping):
                self._add(_KINDS.STRUCT, integer=len(value))
                for offset, field in value.items():
                    self._add_field(integer(offset, f"an offset in {name}", range(2**32)), field, name)
            else:
                self._add_value(value, name, declared)
        for name, data in variables.items():
            self._add(_KINDS.VARIABLE, name=name, **self._data(data, f"variable {name}", ""))
        self.array = (_abi.Argument * len(self._items))(*self._items)

    def _add(self, kind: int, **fields: Any) -> None:
        self._items.append(struct(_abi.Argument, kind=kind, **fields))

    def _data(self, data: Any, name: str, declared: str) -> dict[str, int]:
        if data is None:
            return {}
        self._held.append(array := _memory_of(data, name, declared))
        return {"data": array.ctypes.data, "data_bytes": array.nbytes}

    def _add_value(self, value: Any, name: str, declared: str) -> None:
        if getattr(value, "shape", None) == () and hasattr(value, "item"):
            value = value.item()
        _check_order(value, name, declared)
        if value is UNKNOWN:
            self._add(_KINDS.UNKNOWN)
        elif isinstance(value, numbers.Integral):
            number = integer(value, name, range(-(2**63), 2**64))
            self._add(_KINDS.INTEGER, integer=ctypes.c_int64(number).value)
        elif isinstance(value, numbers.Real):
            self._add(_KINDS.REAL, real=value)
        else:
            pointer = _pointer_of(value, name)
            offset = integer(pointer.offset, f"the offset of {name}", range(-(2**63), 2**63))
            self._add(_KINDS.POINTER, integer=offset, **self._data(pointer.data, name, declared))

    def _add_field(self, offset: int, value: Any, name: str) -> None:
        self._add_value(value, f"{name} at byte {offset}", "")
        self._items[-1].field_offset = offset
        if getattr(value, "shape", None) == () or isinstance(value, bool):
            self._items[-1].field_bytes = getattr(value, "itemsize", 1)


def _pointer_of(value: Any, name: str) -> Pointer:
    if value is None or isinstance(value, Pointer):
        return value or Pointer()
    if on_gpu := getattr(value, "__cuda_array_interface__", None):
        return Pointer(offset=on_gpu["data"][0] % _ALLOCATION_BYTES)
    if _is_array(value):
        return Pointer(data=value)
    raise ArgumentError(
        f"{name} is a {type(value).__name__}; it must be a number, None for a pointer, an array for a pointer to it, "
        "a Pointer, UNKNOWN, or for a struct a dict of its fields by offset"
    )
