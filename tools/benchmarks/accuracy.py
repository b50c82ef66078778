"""Accuracy for training time on Market-1501: Torchreid's ResNet-18, then our fast configs.

All start from the same ImageNet weights. The seconds are those of training, loading included, and not of the test.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from measure import in_fresh_process, print_table, use_peer

PEER_EPOCHS = 6
Result = tuple[float, float, float]  # seconds, Rank-1, mAP


def peer(checkout: Path, data_root: Path, scratch: Path) -> Result:
    """Triplet and softmax at 128 x 64, with the optimiser and augmentation of its user guide, and its own scoring."""
    use_peer(checkout)
    import timm
    import torch
    import torchreid

    torchreid.utils.set_random_seed(0)
    (scratch / "market1501").mkdir()
    (scratch / "market1501/Market-1501-v15.09.15").symlink_to(data_root)
    data = torchreid.data.ImageDataManager(
        str(scratch),
        "market1501",
        height=128,
        width=64,
        transforms=["random_flip", "random_crop"],
        batch_size_train=64,
        train_sampler="RandomIdentitySampler",
    )
    model = torchreid.models.build_model("resnet18", data.num_train_pids, loss="triplet", pretrained=False)
    model.load_state_dict(timm.create_model("resnet18.tv_in1k", True, num_classes=0).state_dict(), strict=False)
    model.to("cuda" if torch.cuda.is_available() else "cpu")
    optimizer = torchreid.optim.build_optimizer(model, "adam", lr=3e-4)
    scheduler = torchreid.optim.build_lr_scheduler(optimizer, "single_step", stepsize=20)
    engine = torchreid.engine.ImageTripletEngine(data, model, optimizer, scheduler=scheduler)
    engine.max_epoch, began = PEER_EPOCHS, time.perf_counter()
    for engine.epoch in range(PEER_EPOCHS):
        engine.train(print_freq=100)
    seconds, scores = time.perf_counter() - began, []

    def note(*arguments, ranking=torchreid.metrics.evaluate_rank, **options):  # the engine only prints its mAP
        scores.extend(ranking(*arguments, **options))
        return scores

    with patch("torchreid.metrics.evaluate_rank", note):
        engine.test()
    return seconds, 100 * float(scores[0][0]), 100 * float(scores[1])


def ours(config: str, data_root: Path, folder: Path) -> Result:
    command = [sys.executable, "-m", "reidtools", "train", config, "--data-root", data_root, "--work-dir", folder]
    log = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    scores = json.loads((folder / "metrics.json").read_bytes())
    return float(re.findall(r"Training took (\d+) s", log)[0]), scores["Rank-1"], scores["mAP"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("configs", nargs="*", help="such as configs/fast/market_r18.py")
    parser.add_argument("--data-root", type=Path, required=True, metavar="MARKET")
    parser.add_argument("--torchreid", type=Path, metavar="CHECKOUT")
    args, results = parser.parse_args(), {}
    with tempfile.TemporaryDirectory() as scratch:
        if args.torchreid:
            results["Torchreid"] = in_fresh_process(peer, args.torchreid, args.data_root.resolve(), Path(scratch))
        for number, config in enumerate(args.configs):
            results[config] = ours(config, args.data_root, Path(scratch, str(number)))
    rows = [[name, *(f"{value:.1f}" for value in result)] for name, result in results.items()]
    print_table(["Run", "Training, s", "Rank-1", "mAP"], rows)


if __name__ == "__main__":
    main()
