"""Rank 1 raises, and rank 0 then fails for want of it."""

import os

import torch.distributed

torch.distributed.init_process_group("gloo")
print("port:", os.environ["MASTER_PORT"])
if torch.distributed.get_rank() == 1:
    raise ValueError("this shard is empty")
torch.distributed.barrier()
