"""Joining the batches of all ranks, with the gradients of one process."""

import torch
from mmengine.dist import get_dist_info
from torch import Tensor, distributed


def gather_batch(local: Tensor) -> Tensor:
    """(B, ...) on each of W ranks to (W B, ...) on all.

    Every rank computes the same loss but holds the graph of its own slot only, and DDP then averages over ranks.
    Scaling that slot's gradient by W makes the average the true sum. A loss's own parameters get their whole
    gradient on every rank, which the average leaves as it is.
    """
    rank, world_size = get_dist_info()
    if world_size == 1:
        return local
    value = local.detach().contiguous()
    slots = [torch.empty_like(value) for _ in range(world_size)]
    distributed.all_gather(slots, value)
    if local.requires_grad:
        slots[rank] = value + world_size * (local - value)
    return torch.cat(slots)
