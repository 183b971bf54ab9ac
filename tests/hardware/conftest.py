import json
import shutil
from pathlib import Path

import measure
import pytest

import gpuperf as gp

RECORDED = Path(__file__).resolve().parents[2] / "measurements"


class Measured:
    """One GPU's tables: read from measurements/, or taken from the local GPU when first asked for."""

    def __init__(self, folder, is_live):
        self.folder, self.is_live = folder, is_live
        self.gpu = gp.device(self["device"][0]["driver_name"])

    def __getitem__(self, table):
        path = self.folder / f"{table}.jsonl"
        if self.is_live and not path.exists():
            measure.write(path, measure.TABLES[table](self.folder))
        if not path.exists():
            pytest.skip(f"{table} was not measured on {self.folder.name}")
        return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture(scope="session", params=[*sorted(path.parent.name for path in RECORDED.glob("*/device.jsonl")), "local"])
def measured(request, tmp_path_factory):
    if request.param != "local":
        return Measured(RECORDED / request.param, is_live=False)
    if missing := [tool for tool in ("nvidia-smi", "nvcc", "ncu") if not shutil.which(tool)]:
        pytest.skip(f"measuring the local GPU needs {' and '.join(missing)}")
    return Measured(tmp_path_factory.mktemp("gpu"), is_live=True)
