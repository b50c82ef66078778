"""Scores by sorting, one query at a time, and re-ranking on dense matrices."""

from itertools import zip_longest

import numpy as np


def unit(x):
    return x / np.linalg.norm(x, axis=1, keepdims=True)


def naive_scores(similarity, query_ids, gallery_ids, query_cameras, gallery_cameras, protocol):
    per_query = []
    for scores, identity, camera in zip(similarity, query_ids, query_cameras, strict=True):
        ignored = {
            "market": (gallery_ids == identity) & (gallery_cameras == camera),
            "llcm": (gallery_ids == identity) & (gallery_cameras == camera),
            "sysu": (gallery_cameras == 2) & (camera == 3),
            "plain": np.zeros(len(scores), bool),
        }[protocol]
        order = sorted(np.flatnonzero(~ignored), key=lambda g: (-scores[g], gallery_ids[g] == identity))
        listed = gallery_ids[order].tolist()
        if not (ranks := [rank for rank, other in enumerate(listed, 1) if other == identity]):
            continue
        first = len(set(listed[: ranks[0]])) if protocol in ("sysu", "llcm") else ranks[0]
        before = [(j - 1) / (rank - 1) if rank > 1 else 1 for j, rank in enumerate(ranks, 1)]
        ap = np.mean([j / rank for j, rank in enumerate(ranks, 1)])
        row = {f"Rank-{n}": first <= n for n in (1, 5, 10, 20)}
        per_query.append(row | {"mAP": ap, "mINP": len(ranks) / ranks[-1], "mAP-trapezoid": (ap + np.mean(before)) / 2})
    means = {name: 100 * np.mean([row[name] for row in per_query]) for name in per_query[0]}
    return means | {"queries": len(per_query), "skipped": len(query_ids) - len(per_query)}


def naive_reranked_distances(query, gallery, across=False, k1=20, k2=6, weight=0.3):
    items = unit(np.concatenate([query, gallery]).astype(np.float64))
    distance = np.square(items[:, None] - items[None]).sum(axis=2)
    distance /= distance.max(axis=1, keepdims=True)
    order = distance.argsort(axis=1)
    if across:
        for i, row in enumerate(order.tolist()):
            own, other = ([j for j in row if ((i < len(query)) == (j < len(query))) == same] for same in (True, False))
            order[i] = [j for pair in zip_longest(own, other) for j in pair if j is not None]

    def reciprocal(i, k):
        return {j for j in order[i, : k + 1] if i in order[j, : k + 1]}

    codes = np.zeros_like(distance)
    for i in range(len(items)):
        core = reciprocal(i, k1)
        near = (reciprocal(j, round(k1 / 2)) for j in core)
        members = list(core.union(*(each for each in near if 3 * len(each & core) > 2 * len(each))))
        codes[i, members] = np.exp(-distance[i, members]) / np.exp(-distance[i, members]).sum()
    codes = codes[order[:, :k2]].mean(axis=1)
    first, second = codes[: len(query), None], codes[None, len(query) :]
    jaccard = 1 - np.minimum(first, second).sum(axis=2) / np.maximum(first, second).sum(axis=2)
    return (1 - weight) * jaccard + weight * distance[: len(query), len(query) :]
