"""The GPU of this machine, as its driver reports it."""

import ctypes
import dataclasses
import json
import re
import sys
from typing import Any

from ._device import Catalog, Device
from ._errors import NotFoundError
from ._library import integer

# Of CUdevice_attribute.
_CLOCK_KHZ, _SMS, _MEMORY_KHZ, _BUS_BITS, _L2_BYTES, _MAJOR, _MINOR = 13, 16, 36, 37, 38, 75, 76


@dataclasses.dataclass(frozen=True)
class _Driver:
    """CUDA's driver and HIP's runtime spell the same calls with different prefixes."""

    library: ctypes.CDLL
    prefix: str

    def succeeds(self, name: str, *arguments: Any) -> bool:
        function = getattr(self.library, self.prefix + name, None)
        return function is not None and function(*arguments) == 0

    def number(self, name: str, *arguments: Any, kind: Any = ctypes.c_int) -> int | None:
        answer = kind()
        return answer.value if self.succeeds(name, ctypes.byref(answer), *arguments) else None

    def name(self, handle: int) -> str:
        text = ctypes.create_string_buffer(257)
        self.succeeds("DeviceGetName", text, len(text) - 1, handle)
        return re.sub(r"[^ -~]", "", text.value.decode("latin-1")).strip()


def _find(index: int | None) -> tuple[_Driver, int]:
    """The first driver that has such a GPU, and its handle for it."""
    cuda = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
    hip = (f"libamdhip64.so{version}" for version in ("", ".7", ".6"))
    for path, prefix, current in [(cuda, "cu", "CtxGetDevice"), *((path, "hip", "GetDevice") for path in hip)]:
        try:
            driver = _Driver(ctypes.CDLL(path), prefix)
        except OSError:
            continue
        if driver.succeeds("Init", 0):
            handle = driver.number(current) if index is None else None
            if handle is not None or (handle := driver.number("DeviceGet", index or 0)) is not None:
                return driver, handle
    raise NotFoundError("no driver on this machine reports " + ("a GPU" if index is None else f"a GPU {index}"))


def _reported_facts(driver: _Driver, handle: int) -> dict[str, Any]:
    """Leaves out what the driver does not know, which it may give as 0."""

    def attribute(which: int) -> int:
        return driver.number("DeviceGetAttribute", which, handle) or 0

    facts = {
        "based_on": attribute(_MAJOR) and f"sm_{attribute(_MAJOR)}{attribute(_MINOR)}",
        "sm.count": attribute(_SMS),
        "clock.boost": 1000 * attribute(_CLOCK_KHZ),
        "memory.capacity": driver.number("DeviceTotalMem_v2", handle, kind=ctypes.c_size_t),
        "memory.bandwidth": 2 * 1000 * attribute(_MEMORY_KHZ) * attribute(_BUS_BITS) // 8,  # both edges of the clock
        "memory.l2": attribute(_L2_BYTES),
    }
    return {key: value for key, value in facts.items() if value}


def _geforce_facts(catalog: Catalog, arch: str) -> dict[str, Any]:
    """No driver says that GeForce halves some tensor rates, so take that from another one of the architecture."""
    for gpu in map(catalog.open, catalog.ids):
        if gpu.arch == arch and "GeForce" in gpu.get("driver_name", "") and "tensor.half_rate" in gpu:
            return {"tensor.half_rate": gpu["tensor.half_rate"], "unverified": ["tensor.half_rate"]}
    return {}


def _unlisted(catalog: Catalog, name: str, facts: dict[str, Any]) -> Device:
    if facts.get("based_on") not in catalog.ids:
        described = f'"{name}"' + (f" ({facts['based_on']})" if "based_on" in facts else "")
        raise NotFoundError(f"the local GPU, {described}, is not in the database; describe it in a device file")
    if "GeForce" in name:
        facts = facts | _geforce_facts(catalog, facts["based_on"])
    own_id = "-".join(["local", *re.findall("[a-z0-9]+", name.lower())])[:48].rstrip("-")
    return catalog.open_text(json.dumps({"gpuperf": 1, "devices": {own_id: facts | {"sources": ["The local driver"]}}}))


def local_device(index: int | None = None, *, catalog: Catalog | None = None) -> Device:
    """This machine's GPU of that index; by default the calling thread's current one, or else the first.

    An NVIDIA GPU that the database lacks, or a part of one, is its architecture with the driver's counts and clocks.
    This starts the driver, which a process forked afterwards cannot use.
    """
    driver, handle = _find(None if index is None else integer(index, "index", range(2**31)))
    catalog = catalog or Catalog.from_environment()
    name, facts = driver.name(handle), _reported_facts(driver, handle) if driver.prefix == "cu" else {}
    try:
        listed = catalog.open(name or "?")
    except NotFoundError:
        return _unlisted(catalog, name, facts)
    is_whole = facts.get("sm.count") in (None, listed.get("sm.count"))
    return listed if is_whole else _unlisted(catalog, name, facts)
