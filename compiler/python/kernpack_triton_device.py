"""Answers for the device that a source is built for, whichever GPU the machine has, if any.

Libraries ask Triton's driver and PyTorch about it when they are imported, and pick their
configurations and even their arithmetic by the answers.
"""

import importlib.abc
import importlib.machinery
import sys
from types import ModuleType, SimpleNamespace
from typing import Any

import triton
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia.driver import CudaDriver


class _Driver(CudaDriver):  # type: ignore[misc]
    def __init__(self, device: dict[str, int]) -> None:
        self.target = GPUTarget("cuda", device["capability"], 32)
        properties = {
            "max_shared_mem": device["max_shared_memory"],
            "multiprocessor_count": device["multiprocessors"],
            "max_num_regs": 1 << 16,
            "warpSize": 32,
        }
        self.utils = SimpleNamespace(get_device_properties=lambda _: properties)

    def get_current_target(self) -> Any:
        return self.target

    def get_current_device(self) -> int:
        return 0


class _TorchFinder(importlib.abc.MetaPathFinder):
    """Importing PyTorch takes seconds, so this waits until a source does."""

    def __init__(self, device: dict[str, int]) -> None:
        major, minor = divmod(device["capability"], 10)
        properties = SimpleNamespace(
            name=f"NVIDIA sm_{device['capability']}",
            major=major,
            minor=minor,
            multi_processor_count=device["multiprocessors"],
            shared_memory_per_block_optin=device["max_shared_memory"],
            warp_size=32,
        )
        self.answers = {
            "is_available": True,
            "device_count": 1,
            "current_device": 0,
            "get_device_capability": (major, minor),
            "get_device_name": properties.name,
            "get_device_properties": properties,
        }

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        spec: Any = importlib.machinery.PathFinder.find_spec(name) if name == "torch" else None
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_answer(torch: ModuleType) -> None:
            execute(torch)
            for question, answer in self.answers.items():
                setattr(torch.cuda, question, _for_libraries(getattr(torch.cuda, question), answer))

        spec.loader.exec_module = execute_and_answer
        return spec


def _for_libraries(original: Any, answer: Any) -> Any:
    """PyTorch's own modules get the truth, since they would go on to use the device."""

    def ask(*arguments: Any, **keywords: Any) -> Any:
        asker = sys._getframe(1).f_globals.get("__name__", "")
        return original(*arguments, **keywords) if asker.split(".")[0] == "torch" else answer

    return ask


def pretend(device: dict[str, int]) -> None:
    triton.runtime.driver.set_active(_Driver(device))
    sys.meta_path.insert(0, _TorchFinder(device))
