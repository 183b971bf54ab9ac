"""The local GPU, as a mock driver reports it."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT

import gpuperf as gp

pytestmark = pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="needs Linux and cc")

# As its driver reported it in measurements/; 2,619 MHz on 5,120 bits is the 3,352.32 GB/s there.
H100 = "9 0 132 1980000 2619000 5120 52428800 85017493504 NVIDIA H100 80GB HBM3"
# These are made up.
LAPTOP = "8 9 50 2000000 8000000 256 33554432 8589934592 NVIDIA GeForce RTX 4999 Laptop GPU"
SLICE = "9 0 16 1980000 2619000 640 6553600 10200547328 NVIDIA H100 80GB HBM3"
FUTURE = "99 0 500 3000000 0 0 0 1099511627776 NVIDIA Z900"


@pytest.fixture(scope="module")
def drivers(tmp_path_factory):
    folders = {}
    for vendor, name, flags in (("nvidia", "libcuda.so.1", []), ("amd", "libamdhip64.so", ["-DHIP"])):
        folders[vendor] = tmp_path_factory.mktemp(vendor)
        source = ROOT / "tests/data/mock_driver.c"
        subprocess.run(["cc", "-shared", "-fPIC", *flags, source, "-o", folders[vendor] / name], check=True)
    return folders


@pytest.fixture
def python(drivers):
    """Runs Python on a machine with these GPUs."""

    def run(*arguments, gpus, vendor="nvidia", status=0, **variables):
        path = os.pathsep.join(filter(None, [str(drivers[vendor]), os.environ.get("LD_LIBRARY_PATH")]))
        environment = os.environ | variables | {"LD_LIBRARY_PATH": path, "MOCK_GPUS": "\n".join(gpus)}
        done = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def local(python):
    def find(*gpus, index=None, **options):
        code = f"import gpuperf; print(gpuperf.local_device({index}).to_yaml())"
        return gp.Device.from_yaml(python("-c", code, gpus=gpus, **options).stdout)

    return find


def test_the_command_line_uses_the_local_gpu_and_says_so(python, cli):
    done = python("-m", "gpuperf", "gemm", "4096", "4096", "4096", "--json", gpus=[H100])
    assert json.loads(done.stdout) == cli.json("gemm 4096 4096 4096 -d h100-sxm")
    assert "the local h100-sxm" in done.stderr


def test_a_named_device_wins_over_the_local_one(python):
    done = python("-m", "gpuperf", "peaks", "-d", "t4", gpus=[H100])
    assert "t4" in done.stdout and "h100" not in done.stdout and not done.stderr


@pytest.mark.parametrize(("gpus", "cause"), [([], "no driver on this machine reports a GPU"), ([FUTURE], "(sm_990)")])
def test_without_a_known_gpu_the_command_line_asks_for_a_name(python, gpus, cause):
    message = python("-m", "gpuperf", "peaks", gpus=gpus, status=2).stderr
    assert "name a device" in message and cause in message


def test_a_device_file_can_describe_the_local_gpu(python, tmp_path):
    path = tmp_path / "z.yaml"
    path.write_text("gpuperf: 1\ndevices:\n  z900: {based_on: b200, driver_name: NVIDIA Z900, sm: {count: 500}}\n")
    assert "the local z900" in python("-m", "gpuperf", "peaks", "--device-file", path, gpus=[FUTURE]).stderr


def test_an_unlisted_gpu_is_its_architecture_with_the_drivers_figures(local):
    gpu = local(LAPTOP)
    assert (gpu.id, gpu.arch) == ("local-nvidia-geforce-rtx-4999-laptop-gpu", "sm_89")
    assert (gpu["memory.bandwidth"], gpu["memory.capacity"], gpu["memory.l2"]) == (512e9, 8 << 30, 32 << 20)
    assert gpu.peak_flops("fp32", unit="vector") == pytest.approx(50 * 128 * 2 * 2e9)
    assert gpu.peak_flops("fp16", accumulate="fp16") == 2 * gpu.peak_flops("fp16")  # as on every GeForce
    assert gp.gemm(gpu, 4096, 4096, 4096).seconds > gp.gemm("rtx-4090", 4096, 4096, 4096).seconds


def test_a_part_of_a_listed_gpu_is_not_taken_for_the_whole(local):
    gpu = local(SLICE)
    assert (gpu["sm.count"], gpu["memory.bandwidth"]) == (16, pytest.approx(3352.32e9 / 8))


def test_the_current_gpu_is_the_default_and_an_index_picks_another(local, python):
    assert local(LAPTOP, H100, MOCK_CURRENT="1").id == "h100-sxm"
    assert local(H100, LAPTOP, MOCK_CURRENT="1", index=0).id == "h100-sxm"
    assert "reports a GPU 1" in python("-c", "import gpuperf; gpuperf.local_device(1)", gpus=[H100], status=1).stderr


def test_an_amd_gpu_is_known_by_its_name(local):
    assert local("0 0 0 0 0 0 0 0 AMD Instinct MI300X", vendor="amd").id == "mi300x"


def test_the_triton_pruner_asks_the_driver_when_it_is_called(python):
    # Six stages of 32 KiB fit an H100's 227 KiB; five buffers of them do not fit the 99 KiB of sm_89.
    code = """
import sys, types, gpuperf
sys.path.append("tests/kernels")
from compile_tiles import CASES
tile = dict(BLOCK_M=128, BLOCK_N=128, BLOCK_K=64)
configs = [types.SimpleNamespace(kwargs=tile, num_warps=8, num_stages=stages, num_ctas=1) for stages in (3, 6)]
print(len(gpuperf.triton_pruner()["early_config_prune"](configs, CASES["matmul"].arguments)))
"""
    assert [int(python("-c", code, gpus=[gpu]).stdout) for gpu in (H100, LAPTOP)] == [2, 1]
