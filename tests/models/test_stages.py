import math
import statistics

import pytest
import torch
import torch.nn.functional as F

from reidtools.errors import ReIDError
from reidtools.models import necks
from reidtools.models.balancers import AdaptiveWeights
from reidtools.models.heads import LocalEmbedding


def test_gem_is_the_generalised_mean():
    x = torch.rand(2, 3, 4, 5) + 0.1
    torch.testing.assert_close(necks.GeMPooling(3)(x)["pooled"], x.pow(3).mean(dim=(2, 3)) ** (1 / 3))


def test_stripes_are_pooled_apart_and_cover_every_row():
    neck, x = necks.StripePooling(3, width=4, stripes=2).eval(), torch.rand(2, 3, 5, 2)
    wide = neck.widen(x).clamp(min=1e-6)
    wanted = torch.cat([part.pow(3).mean(dim=(2, 3)) ** (1 / 3) for part in (wide[:, :, :2], wide[:, :, 2:])], dim=1)
    torch.testing.assert_close(neck(x)["pooled"], wanted)
    with pytest.raises(ReIDError, match="input_size"):
        neck(x[:, :, :1])


def test_group_net_adds_groups_by_their_probability():
    net, x = necks.GroupNet(6, groups=3), torch.randn(4, 6)
    torch.nn.init.normal_(net.groups.weight)
    output = net(x)
    for row, p, v in zip(x, output["group_probability"], output["embedding"], strict=True):
        torch.testing.assert_close(p, net.attention(net.instance(row)).softmax(0))
        torch.testing.assert_close(v, net.instance(row) + sum(p[k] * net.groups(row).chunk(3)[k] for k in range(3)))


def naive_selection(tokens, attention, valid):
    places = valid.nonzero()[:, 0].tolist()

    def best(scores, among, count):
        return set(sorted(among, key=lambda place: (-scores[place], place))[: max(count, 0)])

    first = set().union(*(best(head, places, 2) for head in attention))
    chosen = first | best(tokens.norm(dim=1), set(places) - first, math.ceil(len(places) / 10))
    rest = sorted(set(places) - chosen)
    background = F.normalize(tokens)[rest].sum(0) / max(len(rest), 1)
    return chosen | best(attention.mean(0), rest, math.ceil(3 * len(places) / 10) - len(chosen)), background


@pytest.mark.parametrize("heads", [1, 3, 12])
def test_selection_equals_a_naive_loop(heads):
    tokens, attention = torch.randn(42, 42, 5), torch.randint(64, (42, heads, 42)) / 64  # with ties
    valid = (torch.arange(42) > 0) & (torch.arange(42) <= torch.arange(42)[:, None])  # every length from 0
    output = necks.SpatialEnergySelection(5)(tokens, attention, valid)
    for sample in range(42):
        selected, background = naive_selection(tokens[sample], attention[sample], valid[sample])
        assert set(output["selected"][sample].nonzero()[:, 0].tolist()) == selected
        torch.testing.assert_close(output["background"][sample], background)


def test_attention_selection_takes_the_top_share_of_valid_tokens():
    attention, valid = torch.arange(12.0).expand(1, 2, 12), (torch.arange(12) < 10)[None]
    assert necks.AttentionSelection()(attention, valid)["selected"].nonzero()[:, 1].tolist() == [7, 8, 9]


def test_dictionary_follows_its_formula_and_is_frozen_in_evaluation():
    net, g = necks.TokenDictionary(6, atoms=4, gain=0.7), torch.randn(5, 6)
    net.retention.data.normal_()
    net.adjustment.data = torch.tensor([-1, 0.2, 0.6, 2])
    rho = net.retention.sigmoid()
    atoms = 0.9 * net.average + 0.1 * (rho * net.atoms + (1 - rho) * g.mean(0))

    output = net(g)

    for row, result in zip(g, output, strict=True):
        cosines = F.cosine_similarity(net.query(row), net.key(atoms))
        weights = (cosines * (1 + torch.tensor([0, 0.2, 0.6, 1]) * math.log(4))).softmax(0)
        torch.testing.assert_close(result, row + 0.7 * weights @ net.value(atoms))
    output.square().sum().backward()
    assert all(parameter.grad.any() for parameter in net.parameters())
    torch.testing.assert_close(net.eval()(g[:2]), output[:2])
    torch.testing.assert_close(net.average, atoms)


def test_unselected_tokens_do_not_reach_the_local_embedding_or_its_statistics():
    head, tokens, selected = LocalEmbedding(6, 8), torch.randn(3, 7, 6), torch.rand(3, 7) < 0.5
    plain = torch.nn.BatchNorm1d(4)
    plain(head.hidden(F.normalize(tokens[selected])))
    output = head(tokens, selected)
    torch.testing.assert_close(head.norm.running_var, plain.running_var)
    torch.testing.assert_close(head(torch.where(selected[..., None], tokens, 9), selected), output)


RULES = {
    "printed": lambda w, s: [w[0] * (0.5 + max(s) / sum(s)), w[1] * (0.5 + min(s) / sum(s))],
    "balanced": lambda w, s: [w[0] / 2 + s[1] / sum(s), w[1] / 2 + s[0] / sum(s)],
    "malw": lambda w, s: [0.9 * w[0] + 0.1 * s[1] / s[0] if s[0] > s[1] else w[0], w[1]],
}


@pytest.mark.parametrize("rule", RULES)
def test_adaptive_weights_follow_their_rule(rule):
    balancer, weights = AdaptiveWeights(["a", "b"], steps_per_epoch=99, rule=rule, window=4), [1, 1]
    for window in torch.rand(8, 4, 2):
        for first, second in window:
            used = balancer({"a": first, "b": second})
            assert [float(used["a"]), float(used["b"])] == pytest.approx(weights, rel=1e-4)
        weights = RULES[rule](weights, [statistics.pstdev(column) for column in window.T.tolist()])
