"""Under torchrun, worker 1 skips the fourth allreduce and sleeps."""

import os
import time

import torch
import torch.distributed as distributed

rank = int(os.environ["RANK"])
if torch.cuda.device_count() < int(os.environ["WORLD_SIZE"]):
    os.environ["NCCL_HOSTID"] = str(rank)  # so that NCCL lets the workers share a GPU
torch.cuda.set_device(rank % torch.cuda.device_count())
distributed.init_process_group("nccl")
values = torch.ones(1000, device="cuda")
for step in range(4):
    if rank == 1 and step == 3:
        time.sleep(600)
    distributed.all_reduce(values)
    values.sum().item()
