"""Each peer's own model, data set, losses and optimiser, with random weights, as a loader and a step function."""

import contextlib
import csv
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import torch
from PIL import Image
from torch.utils.data import BatchSampler, DataLoader
from torchvision import transforms

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
Setup = tuple[Iterable[Any], Callable[[Any], None]]


def _rows(root: Path) -> list[dict[str, str]]:
    with (root / "annotations.csv").open() as stream:
        return list(csv.DictReader(stream))


def _stepper(loss_of: Callable[[Any], torch.Tensor], optimizer: Any, amp: bool) -> Callable[[Any], None]:
    """`amp` is fp16 autocast with loss scaling, which applies on CUDA only."""
    amp = amp and DEVICE == "cuda"
    scaler = torch.amp.GradScaler(enabled=amp)

    def step(batch: Any) -> None:
        with torch.autocast(DEVICE, enabled=amp):
            loss = loss_of(batch)
        optimizer.zero_grad()
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        loss.item()  # every peer logs each step's loss

    return step


def agw(root: Path, folder: Path, batch_size: int, workers: int) -> Setup:
    """AGW decodes and resizes every image into memory first; that is not timed."""
    import resnet
    from data_loader import RegDBData
    from loss import TripletLoss_WRT
    from model import embed_net
    from utils import GenIdx, IdentitySampler

    for modality, kind in (("rgb", "visible"), ("ir", "thermal")):
        lines = [f"{root / row['path']} {int(row['identity'])}\n" for row in _rows(root) if row["modality"] == modality]
        lists = root / "Datasets/RegDB/idx"
        lists.mkdir(parents=True, exist_ok=True)
        (lists / f"train_{kind}_1.txt").write_text("".join(line.replace(str(root), "../..") for line in lines))
    steps = [transforms.ToPILImage(), transforms.Pad(10), transforms.RandomCrop((288, 144))]
    steps += [transforms.RandomHorizontalFlip(), transforms.ToTensor(), transforms.Normalize([0.45] * 3, [0.22] * 3)]
    Image.ANTIALIAS = Image.Resampling.LANCZOS  # type: ignore[attr-defined]
    with contextlib.chdir(root / "images"):  # it reads ../Datasets/RegDB
        data = RegDBData(None, 1, transforms.Compose(steps))
    labels = data.train_color_label, data.train_thermal_label
    sampler = IdentitySampler(*labels, *GenIdx(*labels), 4, batch_size // 8, 0)
    data.cIndex, data.tIndex = sampler.index1, sampler.index2
    loader = DataLoader(data, batch_size // 2, sampler=range(len(data)), num_workers=workers, drop_last=True)

    with patch("model.resnet50", lambda pretrained, **options: resnet.resnet50(False, **options)):
        net = embed_net(len(set(labels[0])), no_local="off", gm_pool="on").to(DEVICE)
    wrt = TripletLoss_WRT()

    def loss_of(batch: Any) -> torch.Tensor:
        rgb, ir, *identities = (part.to(DEVICE) for part in batch)
        (pooled, logits), identity = net(rgb, ir), torch.cat(identities)
        return torch.nn.functional.cross_entropy(logits, identity) + wrt(pooled, identity)[0]

    optimizer = torch.optim.SGD(net.parameters(), 1e-3, momentum=0.9, weight_decay=5e-4, nesterov=True)
    return loader, _stepper(loss_of, optimizer, amp=False)  # it has no mixed precision


def fastreid(root: Path, folder: Path, batch_size: int, workers: int) -> Setup:
    """Its bag-of-tricks ResNet-50-IBN. Its prefetching wrapper needs CUDA, so a plain loader drives its data set."""
    from fastreid.config import get_cfg
    from fastreid.data.build import fast_batch_collator
    from fastreid.data.common import CommDataset
    from fastreid.data.samplers import NaiveIdentitySampler
    from fastreid.data.transforms import build_transforms
    from fastreid.modeling import build_model
    from fastreid.solver import build_optimizer
    from fastreid.utils.events import EventStorage

    items = [(str(root / row["path"]), row["identity"], row["camera"]) for row in _rows(root)]
    cfg = get_cfg()
    cfg.merge_from_file(str(folder / "configs/Market1501/bagtricks_R50-ibn.yml"))
    cfg.MODEL.DEVICE, cfg.MODEL.BACKBONE.PRETRAIN = DEVICE, False
    cfg.MODEL.HEADS.NUM_CLASSES = len({item[1] for item in items})
    data = CommDataset(items, build_transforms(cfg, is_train=True), relabel=True)
    endless = iter(NaiveIdentitySampler(data.img_items, batch_size, 4, seed=0))
    batches = BatchSampler([next(endless) for _ in items], batch_size, drop_last=True)
    loader = DataLoader(data, batch_sampler=batches, num_workers=workers, collate_fn=fast_batch_collator)
    model = build_model(cfg)

    def loss_of(batch: Any) -> torch.Tensor:
        with EventStorage():
            return sum(model({name: batch[name].to(DEVICE) for name in ("images", "targets")}).values())

    return loader, _stepper(loss_of, build_optimizer(cfg, model, contiguous=False)[0], amp=True)


def rde(root: Path, folder: Path, batch_size: int, workers: int) -> Setup:
    """In its fp16 on CUDA, and in fp32 on a CPU. Its per-epoch search for noisy pairs is left out."""
    from datasets.bases import ImageTextDataset
    from datasets.build import build_transforms, collate
    from model import build, clip_model
    from solver import build_optimizer

    args = SimpleNamespace(
        **dict(pretrain_choice=None, img_size=(384, 128), stride_size=16, temperature=0.02, select_ratio=0.3),
        **dict(
            loss_names="TAL", tau=0.015, margin=0.1, txt_aug=True, img_aug=True, noisy_rate=0, noisy_file=os.devnull
        ),
        **dict(optimizer="Adam", lr=1e-5, lr_factor=5, bias_lr_factor=2, alpha=0.9, beta=0.999),
        **dict(weight_decay=4e-5, weight_decay_bias=0),
    )
    items = [(int(row["identity"]), n, str(root / row["path"]), row["caption"]) for n, row in enumerate(_rows(root))]
    data = ImageTextDataset(items, args, build_transforms(args.img_size, aug=True))
    loader = DataLoader(data, batch_size, shuffle=True, num_workers=workers, collate_fn=collate, drop_last=True)
    clip = clip_model.CLIP(512, args.img_size, 12, 768, 16, 16, 77, 49408, 512, 8, 12)
    with patch.object(build, "build_CLIP_from_openai_pretrained", lambda *_: (clip, {"embed_dim": 512})):
        model = (build.RDE if DEVICE == "cpu" else build.build_model)(args).to(DEVICE)
    if DEVICE == "cpu":
        torch.Tensor.half = torch.Tensor.cuda = torch.Tensor.float  # type: ignore[assignment]

    def loss_of(batch: Any) -> torch.Tensor:
        output = model(
            {name: value.to(DEVICE) for name, value in batch.items()} | {"label_hat": torch.ones(batch_size)}
        )
        return output["bge_loss"] + output["tse_loss"]

    return loader, _stepper(loss_of, build_optimizer(args, model), amp=False)
