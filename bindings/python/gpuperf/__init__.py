"""How a GPU kernel or an LLM batch will behave, with no GPU present. The submodules are private."""

from ._access import Pattern, BankConflicts, Coalescing, Footprint, Lane, bank_conflicts, coalescing, footprint, request_lanes
from ._device import Catalog, Device, Fact, Peak, device, devices
from ._errors import Error, ArgumentError, FileError, ParseError, NotFoundError, UnsupportedError, MissingFactError, LimitError, VersionError, OutOfMemoryError
from ._format import Format, formats
from ._kernel import Kernel, read_kernels, parse_kernels, pick_kernel
from ._kv import KvSlots, kv_slots, kv_sweep
from ._library import library_version
from ._occupancy import UNLIMITED, LaunchOptions, Waves, Occupancy, Occupancies, BlockSize, Budget, LatencyCover, occupancy, occupancy_across, occupancy_many, best_block_size, budget, latency_cover, issue_cycles
from ._results import Advice, quantity
from ._timing import Roofline, roofline
from ._library import VERSION as __version__

__all__ = ['Advice', 'ArgumentError', 'BankConflicts', 'BlockSize', 'Budget', 'Catalog', 'Coalescing', 'Device', 'Error', 'Fact', 'FileError', 'Footprint', 'Format', 'Kernel', 'KvSlots', 'Lane', 'LatencyCover', 'LaunchOptions', 'LimitError', 'MissingFactError', 'NotFoundError', 'Occupancies', 'Occupancy', 'OutOfMemoryError', 'ParseError', 'Pattern', 'Peak', 'Roofline', 'UNLIMITED', 'UnsupportedError', 'VersionError', 'Waves', '__version__', 'bank_conflicts', 'best_block_size', 'budget', 'coalescing', 'device', 'devices', 'footprint', 'formats', 'issue_cycles', 'kv_slots', 'kv_sweep', 'latency_cover', 'library_version', 'occupancy', 'occupancy_across', 'occupancy_many', 'parse_kernels', 'pick_kernel', 'quantity', 'read_kernels', 'request_lanes', 'roofline']
