"""The command that starts an engine with a deployment's settings. The flags are those of the default versions."""

import dataclasses
from pathlib import Path

from .._deployment import Deployment

#: A flag with its value; True for a flag alone, and False or None to leave it out.
Flags = dict[str, int | float | str | bool | None]


@dataclasses.dataclass(frozen=True)
class Launch:
    command: list[str]
    notes: list[str]  #: what no flag can set


def _over_one(count: int) -> int | None:
    return count if count > 1 else None


class _Changes:
    """The settings that are not the engine's own, and None for the others."""

    def __init__(self, served: Deployment) -> None:
        usual = Deployment(
            served.device, served.model, engine=served.engine, engine_version=served.engine_version,
            tp=served.tp, pp=served.pp, ep=served.ep, dp=served.dp, gpus_per_node=served.gpus_per_node,
        )  # fmt: skip
        self.block_size = served.block_size if served.block_size != usual.block_size else None
        self.blocks = served.kv_blocks if served._given["kv_blocks"] else None
        self.kv = served.kv_format if served.kv_format != usual.kv_format else None
        weights = served.weight_format if served.weight_format != usual.weight_format else None
        self.dtype = {"fp16": "float16", "bf16": "bfloat16", "fp32": "float32"}.get(weights or "")
        if usual.weight_format == "fp16" != served.model.format:
            self.dtype = self.dtype or "float16"  # the device has no BF16
        self.narrow = None if weights in ("fp16", "bf16", "fp32") else weights
        self.fp8_kv = self.kv is not None and self.kv.startswith("fp8")


def _vllm(served: Deployment, changes: _Changes) -> Flags:
    return {
        "--tensor-parallel-size": _over_one(served.tp // served.dp),
        "--data-parallel-size": _over_one(served.dp),
        "--pipeline-parallel-size": _over_one(served.pp),
        "--enable-expert-parallel": served.ep > 1,
        "--max-model-len": served.max_context,
        "--gpu-memory-utilization": served.memory_fraction,
        "--max-num-seqs": served.max_sequences,
        "--max-num-batched-tokens": served.token_budget,
        "--block-size": changes.block_size,
        "--num-gpu-blocks-override": changes.blocks,
        "--dtype": changes.dtype,
        "--quantization": changes.narrow == "fp8" and "fp8",
        "--kv-cache-dtype": changes.fp8_kv and changes.kv,
        "--no-enable-prefix-caching": not served.prefix_cache,
    }


def _sglang(served: Deployment, changes: _Changes) -> Flags:
    return {
        "--tp-size": _over_one(served.tp),
        "--dp-size": _over_one(served.dp),
        "--enable-dp-attention": served.dp > 1,
        "--pp-size": _over_one(served.pp),
        "--ep-size": _over_one(served.ep),
        "--context-length": served.max_context,
        "--mem-fraction-static": served.memory_fraction,
        # It divides these two among the groups.
        "--max-running-requests": served.max_sequences * served.dp,
        "--chunked-prefill-size": served.token_budget * served.dp,
        "--page-size": changes.block_size,
        "--max-total-tokens": changes.blocks and changes.blocks * served.block_size,
        "--dtype": changes.dtype,
        "--quantization": changes.narrow == "fp8" and "fp8",
        "--kv-cache-dtype": changes.fp8_kv and ("fp8_e4m3" if changes.kv == "fp8" else changes.kv),
        "--disable-radix-cache": not served.prefix_cache,
    }


def _trtllm(served: Deployment, _: _Changes) -> Flags:
    return {
        "--tp_size": _over_one(served.tp),
        "--pp_size": _over_one(served.pp),
        "--ep_size": _over_one(served.ep),
        "--max_seq_len": served.max_context,
        "--kv_cache_free_gpu_memory_fraction": served.memory_fraction,
        "--max_batch_size": served.max_sequences,
        "--max_num_tokens": served.token_budget,
    }


def _notes(served: Deployment, changes: _Changes) -> list[str]:
    notes = []
    if changes.narrow and (changes.narrow != "fp8" or served.engine == "trtllm"):
        notes.append(f"use a checkpoint that is quantised to {changes.narrow}")
    if changes.kv and not changes.fp8_kv:
        notes.append(f"no flag is known for a cache in {changes.kv}")
    if served.engine == "vllm" and 1 < served.ep < served.tp:
        notes.append(f"vLLM deals experts out to all {served.tp} GPUs, not to {served.ep} groups")
    if served.engine == "trtllm":
        extra = {
            "enable_chunked_prefill: true": served.max_context > served.token_budget,
            "enable_attention_dp: true": served.dp > 1,
            f"dtype: {changes.dtype}": changes.dtype,
            "kv_cache_config.dtype: fp8": changes.fp8_kv,
            f"kv_cache_config.tokens_per_block: {changes.block_size}": changes.block_size,
            f"kv_cache_config.max_tokens: {served.kv_blocks * served.block_size}": changes.blocks,
            "kv_cache_config.enable_block_reuse: false": not served.prefix_cache,
        }
        if lines := [line for line, is_due in extra.items() if is_due]:
            notes.append("in the file of --extra_llm_api_options, set " + ", ".join(lines))
    return notes


def _model_argument(given: str) -> str:
    """An engine takes a folder or a Hub name, not a bare config."""
    path = Path(given)
    name = str(path.parent) if path.name == "config.json" else "MODEL" if path.is_file() else given
    return "./" + name if name.startswith("-") else name


def launch_of(served: Deployment, model_argument: str) -> Launch:
    program, flags = {
        "vllm": ("vllm serve", _vllm),
        "sglang": ("python -m sglang.launch_server --model-path", _sglang),
        "trtllm": ("trtllm-serve", _trtllm),
    }[served.engine]
    changes = _Changes(served)
    command = [*program.split(), _model_argument(model_argument)]
    for flag, value in flags(served, changes).items():
        command += [flag] if value is True else [flag, str(value)] if value else []
    return Launch(command, _notes(served, changes))
