"""What the hardware needs for a step's unavoidable work, measured with none of fthpo's code.

That work is the linear layers' products on an average batch's real tokens, and AdamW's memory
traffic. Attention, norms and activations are left out.
"""

from collections.abc import Callable

import torch
from peers import warm_seconds
from workload import Row

REPEATS = 20
# Clipping reads the gradient; the step reads it again, reads and writes the parameter and both
# moments, and writes a bf16 copy.
ADAMW_BYTES_PER_PARAMETER = 4 + 4 + 3 * 8 + 2


def replayed_ms(work: Callable[[], object], device: str) -> float:
    """On a GPU the work is replayed from a graph, so that starting kernels costs nothing."""
    if device == "cuda":
        work()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            work()
        work = graph.replay
    return warm_seconds(lambda: [work() for _ in range(REPEATS)], device) * 1000 / REPEATS


def weight_shapes(row: Row) -> list[tuple[int, int]]:
    """A classifier needs only keys and values from most of its last layer's tokens."""
    width, inner = row.config["hidden_size"], row.config["intermediate_size"]
    layer = [(3 * width, width), (width, width), (inner, width), (width, inner)]
    layers: int = row.config["num_hidden_layers"]
    return layer * (layers - 1) + [(2 * width, width)]


def products_ms(row: Row, device: str) -> float:
    tokens = sum(len(example.ids) for example in row.examples()) // row.steps
    dtype = torch.bfloat16 if device == "cuda" else torch.float32
    weights = [torch.randn(shape, device=device, dtype=dtype) for shape in weight_shapes(row)]
    widths = {width for weight in weights for width in weight.shape}
    rows = {width: torch.randn(tokens, width, device=device, dtype=dtype) for width in widths}

    def multiply() -> None:
        for weight in weights:
            dy, x = rows[weight.shape[0]], rows[weight.shape[1]]
            torch.mm(x, weight.T)
            torch.mm(dy, weight)
            torch.mm(dy.T, x)

    return replayed_ms(multiply, device)


def adamw_ms(row: Row, device: str) -> float:
    """A copy that moves as many bytes. Words that never occur need no update."""
    width, inner = row.config["hidden_size"], row.config["intermediate_size"]
    layers = row.config["num_hidden_layers"] * (4 * width + 2 * inner) * width
    moved_bytes = (layers + row.used_words * width) * ADAMW_BYTES_PER_PARAMETER
    source = torch.ones(moved_bytes // 2, dtype=torch.uint8, device=device)
    target = torch.empty_like(source)
    return replayed_ms(lambda: target.copy_(source), device)


def step_ms(row: Row, device: str) -> float:
    return products_ms(row, device) + adamw_ms(row, device)
