"""What only a GPU can show. With one, the other tests run on it too."""

import json
import sys

import pytest
import torch

from reidtools import ReIDInferencer, evaluate
from tests.helpers import TASKS, as_arguments, run_script, small_options

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.mark.parametrize("precision", ["bf16", "fp16"])
@pytest.mark.parametrize("task", TASKS)
def test_each_method_trains_over_nccl_and_embeds_alike_on_a_cpu(task, precision, synthetic, tmp_path):
    ranks = min(torch.cuda.device_count(), 2)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    arguments = [f"configs/demo/{task}.py", "--data-root", synthetic(task), "--work-dir", tmp_path]
    arguments += as_arguments(small_options(task) | {"precision": precision, "sync_bn": True})
    run_script(*torchrun, f"--nproc-per-node={ranks}", "tools/train.py", *arguments)
    run = json.loads((tmp_path / "run.json").read_text())
    assert (run["precision"], run["processes"]) == (f"{precision} on {torch.cuda.get_device_name()}", ranks)

    images = sorted(synthetic(task).rglob("*.[jp][pn]g"))[:8]
    on_gpu, on_cpu = (
        ReIDInferencer(tmp_path / "model.safetensors", device=device, precision="fp32").embed(images)
        for device in ("cuda", "cpu")
    )
    assert (on_gpu * on_cpu).sum(axis=1).min() > 0.9999


def test_scores_on_a_gpu_equal_those_on_a_cpu():
    query_ids, gallery_ids = torch.randint(30, (200,)), torch.randint(30, (900,))
    query, gallery = (torch.eye(30)[ids] + 0.3 * torch.randn(len(ids), 30) for ids in (query_ids, gallery_ids))
    options = dict(rerank=True, cross_rerank=True, query_expansion=True, verification=True)
    on_gpu, on_cpu = (evaluate(each, gallery, query_ids, gallery_ids, **options) for each in (query.cuda(), query))
    assert on_gpu == pytest.approx(on_cpu, abs=1e-2)
