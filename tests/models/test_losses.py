"""Each loss against a loop that follows its formula, and against the peers' values."""

import math
from functools import partial

import pytest
import timm
import torch
import torch.nn.functional as F
from safetensors.torch import save_file

from reidtools.models import losses
from tests.helpers import reference


def unit(x):
    return F.normalize(x)


def mean(values):
    return sum(values) / max(len(values), 1)


def sides(identity, anchor):
    """(positives, the anchor included; negatives)."""
    return (identity == identity[anchor]).nonzero()[:, 0], (identity != identity[anchor]).nonzero()[:, 0]


def naive_triplet(a, b, identity, modality):
    terms = []
    for i in range(len(a)):
        positive, negative = ((a[side] - a[i]).norm(dim=1) for side in sides(identity, i))
        terms.append(F.relu(0.3 + positive.max() - negative.min()))
    return mean(terms)


def naive_wrt(a, b, identity, modality, power=1):
    terms = []
    for i in range(len(a)):
        positive, negative = ((unit(a)[side] - unit(a)[i]).norm(dim=1) for side in sides(identity, i))
        gap = positive.softmax(0) @ positive - (-negative).softmax(0) @ negative
        terms.append(F.softplus(gap.sign() * gap.abs() ** power))
    return mean(terms)


def naive_circle(a, b, identity, modality):
    terms = []
    for i in range(len(a)):
        scores = [(float(unit(a)[i] @ unit(a)[j]), identity[j] == identity[i]) for j in range(len(a)) if j != i]
        pull = sum(math.exp(-4 * (1.25 - s) * (s - 0.75)) for s, same in scores if same)
        push = sum(math.exp(4 * max(s + 0.25, 0) * (s - 0.25)) for s, same in scores if not same)
        if pull and push:
            terms.append(math.log(1 + pull * push))
    return mean(terms)


def naive_supcon(a, b, identity, modality):
    terms = []
    for i in range(len(a)):
        weight = {j: math.exp(unit(a)[i] @ unit(a)[j] / 0.1) for j in range(len(a)) if j != i}
        if logs := [math.log(weight[j] / sum(weight.values())) for j in weight if identity[j] == identity[i]]:
            terms.append(-mean(logs))
    return mean(terms)


def naive_cmcc(a, b, identity, modality):
    groups = [[a[(identity == k) & (modality == m)] for m in (0, 1)] for k in identity.unique()]
    centres = [(rgb.mean(0), ir.mean(0)) for rgb, ir in groups if len(rgb) and len(ir)]
    terms = []
    for k, (rgb, ir) in enumerate(centres):
        inter = min(((rgb + ir) / 2 - sum(other) / 2).norm() for j, other in enumerate(centres) if j != k)
        terms.append(F.softplus((rgb - ir).norm() - inter))
    return mean(terms)


def naive_tal(a, b, identity, modality):
    total = 0
    for scores in (unit(a) @ unit(b).T, unit(b) @ unit(a).T):
        for i, row in enumerate(scores):
            positive, negative = (row[side] for side in sides(identity, i))
            total += F.relu(0.1 - (positive / 0.015).softmax(0) @ positive + 0.015 * (negative / 0.015).logsumexp(0))
    return total


def naive_sdm(a, b, identity, modality):
    total = 0
    for scores in (unit(a) @ unit(b).T, unit(b) @ unit(a).T):
        for i, row in enumerate(scores):
            p, q = (row / 0.02).softmax(0), (identity == identity[i]).double()
            total += (p * (p / (q / q.sum() + 1e-8)).log()).sum() / len(a)
    return total


def naive_centre(a, b, identity, modality):
    both, labels = unit(torch.cat([a, b])), torch.cat([identity, identity])
    return mean([(z - both[labels == y].mean(0)).square().sum() for z, y in zip(both, labels, strict=True)])


def one_sided(loss):
    return lambda a, b, identity, modality: loss(a, identity)


def paired(loss):
    return lambda a, b, identity, modality: loss(a, b, identity)


CASES = {
    "triplet": (one_sided(losses.TripletLoss()), naive_triplet),
    "wrt": (one_sided(losses.WRTLoss()), naive_wrt),
    "squared-wrt": (one_sided(losses.WRTLoss(squared=True)), partial(naive_wrt, power=2)),
    "circle": (one_sided(losses.CircleLoss(scale=4)), naive_circle),
    "supcon": (one_sided(losses.SupConLoss()), naive_supcon),
    "cmcc": (lambda a, b, identity, modality: losses.CMCCLoss()(a, identity, modality), naive_cmcc),
    "tal": (paired(losses.TALLoss()), naive_tal),
    "sdm": (paired(losses.SDMLoss()), naive_sdm),
    "centre": (paired(losses.CentreLoss()), naive_centre),
}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", CASES)
def test_equals_a_naive_loop_on_uneven_shuffled_batches(name, seed):
    torch.manual_seed(seed)
    batch = *torch.randn(2, 22, 6).double(), torch.randint(7, (22,)), torch.randint(2, (22,))
    loss, naive = CASES[name]
    assert float(loss(*batch)) == pytest.approx(float(naive(*batch)), abs=1e-5)


@pytest.mark.parametrize("identity", [[0, 0, 0, 0], [0, 1, 2, 3], [0, 0, 1, 1]], ids=str)
@pytest.mark.parametrize("scale", [0.0, 1.0])
@pytest.mark.parametrize("name", CASES)
def test_stays_finite_with_no_negative_no_positive_or_equal_features(name, identity, scale):
    a = (1 + scale * torch.randn(4, 5)).requires_grad_()
    value = CASES[name][0](a, a * 2, torch.tensor(identity), torch.tensor([0, 1, 0, 1]))
    value.backward()
    assert 0 <= value.detach() + 1e-6 < 100
    assert a.grad.isfinite().all()


@pytest.mark.parametrize("name", ["wrt", "supcon", "tal", "sdm"])
def test_equals_the_peers(name):
    inputs, expected = reference("losses")
    (wanted,) = (value for key, value in expected.items() if key.startswith(name))
    value = CASES[name][0](*(torch.from_numpy(inputs[key]) for key in ("a", "b", "ids")), None)
    assert float(value) == pytest.approx(wanted, abs=1e-4)


def test_label_smoothing_puts_eps_over_n_off_the_label():
    loss, x, labels = losses.IdentityLoss(4, num_classes=5, smoothing=0.1), 100 * torch.randn(3, 4), [0, 3, 3]
    logs = loss.classifier(x).log_softmax(1)
    wanted = mean([-(0.9 * row[y] + 0.1 / 5 * row.sum()) for row, y in zip(logs, labels, strict=True)])
    torch.testing.assert_close(loss(x, torch.tensor(labels)), wanted)


def test_the_margin_lowers_the_labels_cosine_alone():
    loss, x, labels = losses.MarginIdentityLoss(4, num_classes=5, scale=9, margin=0.3), torch.randn(3, 4), [0, 3, 3]
    terms = []
    for row, y in zip(unit(x), labels, strict=True):
        logits = [9 * (row @ weight - 0.3 * (k == y)) for k, weight in enumerate(unit(loss.classifier.weight))]
        terms.append(torch.stack(logits).logsumexp(0) - logits[y])
    torch.testing.assert_close(loss(x, torch.tensor(labels)), mean(terms))


def test_a_pair_with_no_background_adds_zero():
    image, text = torch.tensor([[1.0, 0], [1, 1], [0, 0]]), torch.tensor([[0.0, 2], [0, 0], [3, 3]])
    assert float(losses.BackgroundLoss()(image, text)) == pytest.approx(5 / 3)


@pytest.fixture(scope="module")
def vgg(tmp_path_factory):
    """timm's VGG-16 convolutions with random weights, and their file."""
    features = timm.create_model("vgg16", features_only=True)
    state = {key.replace("features_", "features."): value for key, value in features.state_dict().items()}
    save_file(state, path := tmp_path_factory.mktemp("vgg") / "vgg.safetensors")
    return torch.nn.Sequential(*features.children()).double(), str(path)


@pytest.mark.parametrize("reading", ["mean", "channels"])
def test_pef_equals_a_loop_over_timms_vgg(reading, vgg):
    layers, path = vgg
    images, stem, modality = torch.randn(5, 3, 64, 64), torch.rand(5, 64, 16, 16), torch.tensor([1, 0, 0, 1, 0])
    sobel = torch.tensor([[-1.0, 0, 1], [-2, 0, 2], [-1, 0, 1]])
    grey = F.pad(images.mean(1, keepdim=True), (1, 1, 1, 1), mode="replicate")
    edges = F.conv2d(grey, torch.stack([sobel, sobel.T])[:, None]).norm(dim=1, keepdim=True)
    z, e = stem.double(), F.avg_pool2d(edges, 4).repeat(1, 3, 1, 1).double()
    if reading == "mean":
        z, start, taps = z.mean(1, keepdim=True).repeat(1, 3, 1, 1), 0, (3, 8, 15, 22)
    else:
        e, start, taps = layers[:4](e), 5, (8, 15, 22, 29)
    wanted = sum(
        F.mse_loss(layers[start : tap + 1](z[modality == m]), layers[start : tap + 1](e[modality == m]))
        for tap in taps
        for m in (0, 1)
    )

    loss = losses.PEFLoss(reading, pretrained=path)

    assert float(loss(stem, images, modality)) == pytest.approx(wanted.item(), rel=1e-4)
    assert not loss.state_dict(), "VGG must stay out of checkpoints"
    assert not list(loss.parameters()), "VGG must stay out of the optimiser"
