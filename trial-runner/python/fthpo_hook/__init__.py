"""Connects unchanged training scripts to fthpo, with the standard library alone.

Importing this only lays traps: each part loads when the library that it adapts does.
"""

import os
import sys

from .imports import when_imported

# A library's module, and the function of ours that adapts it.
ADAPTERS = (
    ("transformers", "seeding.seed_from_start"),
    ("transformers", "saving.install"),
    ("transformers.training_args", "arguments.install"),
    ("transformers.trainer", "trainer.install"),
    ("lightning.pytorch", "lightning.install"),
    ("pytorch_lightning", "lightning.install"),
    ("hydra._internal.hydra", "hydra.install"),
    ("torch.distributed.launcher", "launchers.install"),
    ("accelerate.commands", "launchers.install"),
    ("deepspeed.launcher", "launchers.install"),
)


def adapt_later(library: str, adapter: str) -> None:
    module_name, function_name = f"{__name__}.{adapter}".rsplit(".", 1)

    def adapt(module: object) -> None:
        __import__(module_name)
        getattr(sys.modules[module_name], function_name)(module)

    when_imported(library, adapt)


def greet_runner() -> bool:
    """Tells the runner that the hook loaded. False in a process that is out of its reach."""
    import _socket  # `socket` takes ten times as long to import.

    connection = _socket.socket(_socket.AF_UNIX)
    status = connection.connect_ex(os.environ["FTHPO_SOCKET"].replace("@", "\0", 1))
    connection.close()
    return status == 0


if greet_runner():
    for row in ADAPTERS:
        adapt_later(*row)
    if "LOCAL_RANK" in os.environ:
        from .ranks import prepare_rank

        prepare_rank()
