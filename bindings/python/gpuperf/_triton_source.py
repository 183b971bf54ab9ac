"""Whether the source of the kernel that is being tuned has the loop that Triton pipelines."""

import ast
import inspect
from typing import Any


def kernel_being_tuned() -> Any | None:
    """Triton's hooks are not told their kernel, so find it in the autotuner that is calling; None if none is."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code.co_name == "prune_configs":
            kernel = frame.f_locals.get("self")
            while kernel is not None and not hasattr(kernel, "params"):  # through heuristics and the like
                kernel = getattr(kernel, "fn", None)
            return kernel
    return None


def _called(node: ast.AST) -> list[str]:
    functions = (each.func for each in ast.walk(node) if isinstance(each, ast.Call))
    return [getattr(function, "attr", getattr(function, "id", "")) for function in functions]


def _is_plain_loop(loop: ast.For | ast.While, constants: set[str]) -> bool:
    if not (isinstance(loop, ast.For) and isinstance(loop.iter, ast.Call) and _called(loop.iter)[0] == "range"):
        return False
    tests = (node.test for node in ast.walk(loop) if isinstance(node, ast.If))
    tested = {node.id for test in tests for node in ast.walk(test) if isinstance(node, ast.Name)}
    return tested <= constants and all(keyword.arg != "num_stages" for keyword in loop.iter.keywords)


def has_plain_loop(kernel: Any) -> bool:
    """Every loop around a dot is a range that takes the launch's stages and loads both operands, under no condition."""
    parameters = kernel.params
    if any(each.do_not_specialize or each.do_not_specialize_on_alignment for each in parameters):
        return False
    constants = {each.name for each in parameters if each.is_constexpr}
    every = (node for node in ast.walk(kernel.parse()) if isinstance(node, ast.For | ast.While))
    loops = [loop for loop in every if "dot" in _called(loop)]
    return bool(loops) and all(_is_plain_loop(loop, constants) and _called(loop).count("load") >= 2 for loop in loops)
