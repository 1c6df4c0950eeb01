"""A training loop in PyTorch that is healthy, starved, in fp32, or too small for its launches."""

import sys
import time

import torch

fault = sys.argv[1]
width = {"fp32": 2048, "tiny": 64}.get(fault, 4096)
precision = torch.float32 if fault == "fp32" else torch.bfloat16
layers = [layer for _ in range(6) for layer in (torch.nn.Linear(width, width), torch.nn.GELU())]
model = torch.nn.Sequential(*layers).to("cuda", precision)
optimiser = torch.optim.SGD(model.parameters(), lr=1e-3)
inputs = torch.randn(2 * width, width, dtype=precision, device="cuda")
phase = torch.cuda.nvtx.range

# The first batch loads the libraries, which is no fault.
for batch in range(100 if fault == "tiny" else 30):
    with phase(f"Batch {batch}"):
        if fault == "starved":
            with phase("load"):
                time.sleep(0.02)
        with phase("forward"):
            loss = model(inputs).float().square().mean()
        with phase("backward"):
            loss.backward()
        optimiser.step()
        optimiser.zero_grad()
torch.cuda.synchronize()
