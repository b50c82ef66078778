from functools import cache

import pytest
import torch

from reidtools.datasets.synthetic import draw_data_set
from reidtools.engine.training import train
from tests.helpers import small_config


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def synthetic(tmp_path_factory):
    """Task to the folder of a small synthetic set: 16 training and 7 test identities."""

    @cache
    def draw(task):
        root = tmp_path_factory.mktemp(f"data_{task}")
        draw_data_set(root, task, identities=23, test_identities=7)
        return root

    return draw


@pytest.fixture(scope="session")
def trained(synthetic, tmp_path_factory):
    """Task to the folder of a finished small run, which tests must not change."""

    @cache
    def run(task):
        folder = tmp_path_factory.mktemp(f"run_{task}")
        train(small_config(task, synthetic(task), folder))
        return folder

    return run
