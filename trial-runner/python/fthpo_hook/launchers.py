"""Gives torchrun, accelerate and deepspeed a free port, since each takes 29500 by default."""

from __future__ import annotations

import argparse
import functools
import os
import socket
import subprocess
from typing import Any

from .patching import Method, wrap

SCRIPT_OPTIONS = ("training_script", "user_script")
NODE_COUNT_OPTIONS = ("nnodes", "num_machines", "num_nodes")
PORT_OPTIONS = ("master_port", "main_process_port")


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("", 0))
        return int(probe.getsockname()[1])


def _is_local_launch(options: dict[str, Any]) -> bool:
    one_node = all(options.get(name) in (None, -1, 1, "1", "1:1") for name in NODE_COUNT_OPTIONS)
    return one_node and any(name in options for name in SCRIPT_OPTIONS)


def _keep_deepspeed_on_own_gpus(options: dict[str, Any]) -> None:
    """It ignores CUDA_VISIBLE_DEVICES where an option picks GPUs, and can't read UUIDs in it."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", "")
    if visible:
        options.update(num_gpus=-1, num_nodes=-1, include="", exclude="")
    if not visible.startswith("GPU-"):
        return
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    uuids = subprocess.run(query, capture_output=True, text=True, check=True).stdout.split()
    os.environ["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID"  # The order in which nvidia-smi lists them.
    os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(
        str(uuids.index(uuid)) for uuid in visible.split(",")
    )


def _adjust(options: dict[str, Any]) -> None:
    port = _free_port()
    options.update({name: port for name in PORT_OPTIONS if name in options})
    if "rdzv_endpoint" in options and (
        options["rdzv_endpoint"] or options["rdzv_backend"] == "c10d"
    ):
        options["rdzv_endpoint"] = f"localhost:{port}"
    if "user_script" in options:
        _keep_deepspeed_on_own_gpus(options)


def _parse(original: Method, /, *args: Any, **kwargs: Any) -> Any:
    namespace, rest = original(*args, **kwargs)
    if _is_local_launch(vars(namespace)):
        _adjust(vars(namespace))
    return namespace, rest


@functools.lru_cache(maxsize=None)
def _watch_options() -> None:
    wrap(argparse.ArgumentParser, "parse_known_args", _parse)


def install(_launcher: Any) -> None:
    """Works on the parsed options, because under `python -m` a launcher is never imported."""
    _watch_options()
