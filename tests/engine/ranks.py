"""Run by torchrun, or alone: saves each method's gradients and state after steps on one global batch."""

import sys
from pathlib import Path

import torch
from mmengine.dist import get_rank
from torch.nn.modules.batchnorm import _BatchNorm

from reidtools.engine.launch import process_group
from reidtools.engine.runner import ReIDRunner
from reidtools.engine.training import TrainingJob
from reidtools.registry import MODELS
from tests.helpers import TASKS, small_config


@MODELS.register_module()
class ScaledSpread(torch.nn.Module):
    """A loss that sees the batch of all ranks and has a parameter of its own."""

    def __init__(self):
        super().__init__()
        self.scale = torch.nn.Parameter(torch.tensor(0.5))

    def forward(self, embedding):
        return (self.scale * embedding).var(dim=0).mean()


OPTIONS = {
    "rgbir": {
        "model.losses.pef": dict(type="PEFLoss", pretrained=False),
        "model.losses.own": dict(type="ScaledSpread"),
    },
    "text": {"model.losses.sdm": dict(type="SDMLoss", inputs=dict(image="image.local", text="text.local"))},
    "vehicle": {"model.losses.triplet": dict(type="TripletLoss"), "model.balancer.window": 2},
}


def gradients_and_state(task, root, folder):
    cfg = small_config(task, root, folder, OPTIONS[task] | {"precision": "fp32"})
    job = TrainingJob(cfg, validate=False)
    model = job.build_model()
    wrapped = ReIDRunner(cfg, model, job.loader, job.precision, job.marks).model
    for module in model.modules():
        module.training = not isinstance(module, _BatchNorm)
    for batch in job.loader:
        model.zero_grad()
        wrapped(batch)["loss"].backward()
    gradients = {name: value.grad for name, value in model.named_parameters() if value.requires_grad}
    return gradients | {
        name: model.state_dict()[name] for name, _ in model.named_buffers() if name in model.state_dict()
    }


if __name__ == "__main__":
    folder, *roots = map(Path, sys.argv[1:])
    with process_group("none"):
        results = {task: gradients_and_state(task, root, folder) for task, root in zip(TASKS, roots, strict=True)}
        torch.save(results, folder / f"rank{get_rank()}.pth")
