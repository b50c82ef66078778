import numpy as np
import pytest
import torch

from reidtools import ReIDError, evaluate
from reidtools.evaluation import kernels, reranking, similarity
from tests.evaluation.naive import naive_reranked_distances, naive_scores, unit
from tests.helpers import reference

PROTOCOLS = ("market", "sysu", "llcm", "plain")


def random_case(seed, queries=40, gallery=90, identities=14):
    rng = np.random.default_rng(seed)
    centres, ids = rng.normal(size=(identities, 8)), [rng.integers(identities, size=n) for n in (queries, gallery)]
    features = [(centres[each] + rng.normal(size=(len(each), 8))).astype(np.float32) for each in ids]
    return *features, *ids, rng.integers(1, 4, queries), rng.integers(1, 4, gallery)


def part(scores, prefix):
    return {name.removeprefix(prefix): value for name, value in scores.items() if name.startswith(prefix)}


@pytest.fixture(params=["whole", "in blocks"])
def block_sizes(request, monkeypatch):
    if request.param == "in blocks":
        monkeypatch.setattr(similarity, "BLOCK_SCORES", 2000)
        monkeypatch.setattr(kernels, "SORTED_COLUMNS", 17)
        monkeypatch.setattr(reranking, "TILE", 19)


@pytest.mark.parametrize("case", [*PROTOCOLS, "market_reranked"])
def test_equals_the_peers(case):
    inputs, expected = reference("ranking")
    scores = evaluate(**inputs, protocol=case.removesuffix("_reranked"), rerank=True)
    scores = part(scores, "rerank/") if case.endswith("_reranked") else scores
    assert {name: scores[name] for name in expected[case]} == pytest.approx(expected[case], abs=0.01)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("sizes", [(40, 90, 14), (30, 7, 9), (9, 200, 2)], ids=str)
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_equals_a_naive_loop(protocol, sizes, seed, block_sizes):
    query, gallery, *labels = random_case(seed, *sizes)
    wanted = naive_scores(unit(query) @ unit(gallery).T, *labels, protocol)
    assert evaluate(query, gallery, *labels, protocol) == pytest.approx(wanted)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_ties_go_to_the_impostor(protocol, block_sizes):
    _, _, *labels = random_case(0)
    query, gallery = (np.eye(3)[np.arange(count) % 3] for count in (40, 90))
    assert evaluate(query, gallery, *labels, protocol) == pytest.approx(
        naive_scores(query @ gallery.T, *labels, protocol)
    )


@pytest.mark.parametrize("width", [8, 300, 2048])
def test_a_collapsed_model_cannot_score(width):
    ids, vector = np.arange(301) // 3, np.random.default_rng(0).normal(size=width)
    scores = evaluate(np.tile(vector, (301, 1)), np.tile(vector, (301, 1)), ids, ids, rerank=True, query_expansion=True)
    assert scores["Rank-20"] == scores["expansion/Rank-20"] == 0
    assert scores["rerank/mAP"] < 10


@pytest.mark.parametrize("across", [False, True])
@pytest.mark.parametrize("sizes", [(40, 90, 14), (3, 5, 2), (50, 4, 2)], ids=str)
def test_reranking_equals_the_dense_method(sizes, across, block_sizes):
    query, gallery, *labels = random_case(1, *sizes)
    distances = naive_reranked_distances(query, gallery, across)
    scorer = reranking.reranking_scorer(torch.from_numpy(query), torch.from_numpy(gallery), across)
    np.testing.assert_allclose(-scorer(slice(0, len(query))), distances, atol=1e-5)
    scores = evaluate(query, gallery, *labels, rerank=not across, cross_rerank=across)
    wanted = naive_scores(-distances, *labels, "market")
    assert part(scores, "cross-rerank/" if across else "rerank/") == pytest.approx(wanted)
    assert scores.items() >= evaluate(query, gallery, *labels).items(), "the plain scores must stand as they were"


def test_query_expansion_adds_the_five_nearest_by_their_cubed_cosines(block_sizes):
    query, gallery, *labels = random_case(2)
    expanded = [q + sum(max(q @ g, 0) ** 3 * g for g in sorted(unit(gallery), key=q.dot)[-5:]) for q in unit(query)]
    scores = evaluate(query, gallery, *labels, query_expansion=True)
    assert part(scores, "expansion/") == pytest.approx(naive_scores(expanded @ unit(gallery).T, *labels, "market"))


def test_verification_thresholds_give_their_rates(block_sizes):
    query, gallery, query_ids, gallery_ids, *_ = random_case(3)
    scores = evaluate(query, gallery, query_ids, gallery_ids, verification=True)
    cosines, same = unit(query) @ unit(gallery).T, query_ids[:, None] == gallery_ids
    assert part(scores, "TPR@FMR=").keys() == {"1e-1", "1e-2"}, "a rate needs ten false matches"
    for rate, threshold in part(scores, "threshold@FMR=").items():
        assert (cosines[~same] >= threshold).mean() <= float(rate) < (cosines[~same] >= threshold - 1e-4).mean()
        assert scores[f"TPR@FMR={rate}"] == pytest.approx(100 * (cosines[same] >= threshold).mean())


def test_takes_tensors_lists_and_names_and_changes_no_input():
    case = random_case(4)
    copies = [each.copy() for each in case]
    wanted = evaluate(*case, rerank=True, query_expansion=True)
    names = [[f"name {label}" for label in labels] for labels in case[2:]]
    assert evaluate(*map(torch.from_numpy, case), rerank=True, query_expansion=True) == wanted
    assert evaluate(case[0].tolist(), case[1].astype(np.float64), *names, rerank=True, query_expansion=True) == wanted
    assert all(map(np.array_equal, case, copies, strict=True))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (dict(gallery=[[1, 0], [np.nan, 1]]), "NaN.*row 1"),
        (dict(query_cameras=[5, 5], gallery_cameras=[5, 5]), "one camera"),
        (dict(gallery_ids=[3, 4]), "none of the 2 queries' identities"),
        (dict(gallery_ids=[1, 2, 3]), "2 gallery features, but 3"),
        (dict(gallery=np.eye(2, 3)), "2 wide"),
        (dict(query_cameras=[1, 2]), "or neither"),
        (dict(protocol="sysu"), "needs the cameras"),
        (dict(protocol="markt"), "Did you mean 'market'"),
    ],
)
def test_bad_input_names_its_cause(change, message):
    with pytest.raises(ReIDError, match=message):
        evaluate(**dict(query=np.eye(2), gallery=np.eye(2), query_ids=[1, 2], gallery_ids=[1, 2]) | change)
