"""Real launches: several ranks, two nodes, and kill -9."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch

from reidtools.engine.training import train
from reidtools.engine.work_dir import checkpoints
from tests import trees
from tests.engine.ranks import gradients_and_state
from tests.helpers import ROOT, TASKS, as_arguments, assert_same_weights, run_script, small_config, small_options

pytestmark = pytest.mark.skipif(torch.cuda.is_available(), reason="these launches are sized for CPU ranks")


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return {"PORT": str(probe.getsockname()[1])}


def training_arguments(root, folder, **options):
    return ["--data-root", root, "--work-dir", folder, *as_arguments(small_options("vehicle") | options)]


def wait_for(condition, process):
    deadline = time.monotonic() + 200
    while not condition():
        assert process.poll() is None, "the run ended first"
        assert time.monotonic() < deadline
        time.sleep(0.002)


def test_two_ranks_give_the_gradients_and_state_of_one(synthetic, tmp_path):
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    run_script(*torchrun, "--nproc-per-node=2", "-m", "tests.engine.ranks", tmp_path, *map(synthetic, TASKS))
    ranks = [torch.load(tmp_path / f"rank{rank}.pth") for rank in range(2)]
    torch.testing.assert_close(*ranks, rtol=0, atol=0)
    assert (ranks[0]["vehicle"]["losses.balancer.weights"] != 1).all()
    for task in TASKS:
        for name, wanted in gradients_and_state(task, synthetic(task), tmp_path).items():
            assert (ranks[0][task][name] - wanted).double().norm() <= 2e-3 * wanted.double().norm() + 1e-6, name


def test_the_patents_config_trains_and_tests_on_four_processes(port, tmp_path):
    root = trees.small_sysu(tmp_path / "SYSU-MM01")
    offline = {"model.encoders.image.backbone.pretrained": False, "model.losses.pef.pretrained": False}
    options = as_arguments(offline | {"train_cfg.max_epochs": 1, "model.input_size": [32, 32]})
    arguments = ["--data-root", root, "--work-dir", tmp_path, *options]
    done = run_script("tools/dist_train.sh", "configs/cmcc/rgbir_r50.py", 4, *arguments, env=port)
    assert "4 process(es)" in done.stdout
    assert json.loads((tmp_path / "metrics.json").read_text()).keys() >= {"mAP-std", "seeded-indoor-multi/mAP"}


@pytest.mark.parametrize("ranks", [2, 3])
def test_scores_do_not_depend_on_the_number_of_ranks(ranks, port, synthetic, trained, tmp_path):
    """The 28 test images make 7 batches, which neither number of ranks divides."""
    arguments = ["--data-root", synthetic("vehicle"), "--out", tmp_path / "scores.json"]
    arguments += as_arguments({"test_dataloader.batch_size": 4})
    model = trained("vehicle") / "model.safetensors"
    run_script("tools/dist_test.sh", "configs/demo/vehicle.py", model, ranks, *arguments, env=port)
    scores, wanted = (
        json.loads(path.read_text()) for path in (tmp_path / "scores.json", model.with_name("metrics.json"))
    )
    assert scores == pytest.approx(wanted, abs=1e-4)


def test_two_nodes_train_over_loopback_with_no_shared_disk(port, synthetic, tmp_path):
    def node(rank):
        env = port | {"NNODES": "2", "NODE_RANK": str(rank), "MASTER_ADDR": "127.0.0.1", "OMP_NUM_THREADS": "1"}
        arguments = training_arguments(synthetic("vehicle"), tmp_path / str(rank))
        return run_script("tools/dist_train.sh", "configs/demo/vehicle.py", 1, *arguments, env=env)

    with ThreadPoolExecutor(2) as pool:
        first, _ = pool.map(node, range(2))
    assert "2 process(es)" in first.stdout
    assert list(tmp_path.glob("*/metrics.json")) == [tmp_path / "0/metrics.json"]


def test_the_slurm_script_starts_a_rank(port, synthetic, tmp_path):
    """Stand-ins for srun and scontrol set what Slurm sets for one task."""
    srun = 'while [[ $1 == --* ]]; do shift; done\nenv SLURM_{PROCID,LOCALID}=0 SLURM_NTASKS=1 SLURM_NODELIST=a "$@"'
    for name, body in dict(srun=srun, scontrol="echo 127.0.0.1").items():
        (tmp_path / name).write_text(f"#!/usr/bin/env bash\n{body}\n")
        (tmp_path / name).chmod(0o755)
    arguments = training_arguments(synthetic("vehicle"), tmp_path / "run")
    env = port | {"PATH": f"{tmp_path}:{os.environ['PATH']}", "GPUS": "1"}
    run_script("tools/slurm_train.sh", "partition", "job", "configs/demo/vehicle.py", *arguments, env=env)
    assert (tmp_path / "run/metrics.json").exists()


def test_the_job_ends_when_one_rank_dies(port, synthetic, tmp_path):
    arguments = training_arguments(synthetic("vehicle"), tmp_path, **{"train_cfg.max_epochs": 10000})
    command = list(map(str, ["tools/dist_train.sh", "configs/demo/vehicle.py", 2, *arguments]))
    with subprocess.Popen(command, cwd=ROOT, env=os.environ | port | {"PYTHON": sys.executable}) as job:
        try:
            wait_for(lambda: checkpoints(tmp_path), job)
            ranks = Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()
            os.kill(int(ranks[-1]), signal.SIGKILL)
            assert job.wait(60) != 0
        finally:
            job.terminate()


@pytest.mark.parametrize("moment", ["run.json", ".epoch_2.pth.partial", ".model.safetensors.partial"])
def test_a_run_killed_when_this_file_appears_resumes_to_the_same_weights(moment, synthetic, trained, tmp_path):
    command = [sys.executable, "tools/train.py", "configs/demo/vehicle.py"]
    with subprocess.Popen([*command, *map(str, training_arguments(synthetic("vehicle"), tmp_path))], cwd=ROOT) as run:
        wait_for((tmp_path / moment).exists, run)
        run.kill()
    assert not (tmp_path / "metrics.json").exists()
    train(small_config("vehicle", synthetic("vehicle"), tmp_path), resume=True)
    assert_same_weights(tmp_path, trained("vehicle"))
