"""pytorch-metric-learning's losses from a config, and ours against them."""

import inspect

import pytest
import torch
from pytorch_metric_learning import distances, miners
from pytorch_metric_learning import losses as library

from reidtools.errors import ReIDError
from reidtools.models.loss_container import LossContainer
from reidtools.models.losses import CircleLoss, MarginIdentityLoss, MetricLearningLoss

IDENTITY = torch.arange(4).repeat(3)
# Base classes, and the two losses for regression targets and for several labels a sample.
LEFT_OUT = {"BaseMetricLossFunction", "BaseProxyLoss", "GenericPairLoss", "RankNContrastLoss", "MultiSupConLoss"}
NAMES = [name for name, _ in inspect.getmembers(library, inspect.isclass) if name not in LEFT_OUT]
INNER = dict(type="ContrastiveLoss")
REQUIRED = {
    "CrossBatchMemory": dict(loss=INNER, memory_size=32),
    "DynamicArcFaceLoss": dict(class_counts=[3, 4, 5, 6]),
    "MultipleLosses": dict(losses=dict(pairs=INNER, classes=dict(type="ArcFaceLoss"))),
    "RankedListLoss": dict(margin=0.4, neg_temperature=1),
    "SelfSupervisedLoss": dict(loss=INNER),
}


def value_and_gradient(loss, x):
    x = x.clone().requires_grad_()
    value = loss(x, IDENTITY)
    return value, *torch.autograd.grad(value, x)


@pytest.mark.parametrize("name", NAMES)
def test_every_loss_of_the_library_gives_a_gradient_from_a_config(name):
    config = dict(type="MetricLearningLoss", loss=dict(type=name, **REQUIRED.get(name, {})))
    if name in ("SelfSupervisedLoss", "VICRegLoss"):
        config["inputs"] = dict(reference="pooled")
    features = dict(embedding=torch.randn(12, 8, requires_grad=True), pooled=torch.randn(12, 8), identity=IDENTITY)
    container = LossContainer({"term": config}, None, {"embedding": 8}, num_classes=4)
    container(features, torch.device("cpu"))["loss"].backward()
    assert features["embedding"].grad.isfinite().all()
    assert features["embedding"].grad.any()


def test_nested_parts_and_the_miner_are_used():
    config = dict(type="TripletMarginLoss", margin=0.2, distance=dict(type="LpDistance", p=1))
    loss, x = MetricLearningLoss(config, 8, 4, miner=dict(type="BatchHardMiner")), torch.randn(12, 8)
    direct = library.TripletMarginLoss(margin=0.2, distance=distances.LpDistance(p=1))
    assert loss(x, IDENTITY) == direct(x, IDENTITY, miners.BatchHardMiner()(x, IDENTITY)) != direct(x, IDENTITY)


def test_a_sample_pairs_with_its_own_reference():
    x, loss = torch.eye(3), MetricLearningLoss(dict(type="ContrastiveLoss", neg_margin=0), 3, 3)
    assert loss(x, torch.arange(3), reference=-x) == pytest.approx(2)


@pytest.mark.parametrize(
    ("config", "message"), [(dict(type="ArcFace"), "mean 'ArcFaceLoss'"), (dict(type="ArcFaceLoss", margn=1), "margn")]
)
def test_a_typo_is_named(config, message):
    with pytest.raises(ReIDError, match=message):
        MetricLearningLoss(config, 8, 4)


def test_our_circle_loss_and_margin_classifier_have_the_librarys_values_and_gradients():
    margin, cosface, x = (
        MarginIdentityLoss(8, 4, 30, 0.2),
        library.CosFaceLoss(4, 8, margin=0.2, scale=30),
        torch.randn(12, 8),
    )
    cosface.weight.data = margin.classifier.weight.data
    for ours, theirs in ((margin, cosface), (CircleLoss(0.25, 64), library.CircleLoss(0.25, 64))):
        torch.testing.assert_close(value_and_gradient(ours, x), value_and_gradient(theirs, x))
