"""From features and labels to scores."""

import warnings
from typing import Any

import numpy as np
import torch
from torch import Tensor

from reidtools.errors import ReIDError, suggest
from reidtools.evaluation.matches import Labels, Matches
from reidtools.evaluation.ranking import rank_queries
from reidtools.evaluation.reranking import reranking_scorer
from reidtools.evaluation.similarity import cosine_scorer, expand_queries
from reidtools.evaluation.verification import verify
from reidtools.structures import RULES


def evaluate(
    query: Any,
    gallery: Any,
    query_ids: Any,
    gallery_ids: Any,
    query_cameras: Any = None,
    gallery_cameras: Any = None,
    protocol: str = "market",
    rerank: bool = False,
    query_expansion: bool = False,
    verification: bool = False,
    cross_rerank: bool = False,
) -> dict[str, float]:
    """Score a ranking by cosine, on the device that `query` is on.

    Args:
        query, gallery: Features (Q, D) and (G, D), as arrays or tensors.
        query_ids, gallery_ids, query_cameras, gallery_cameras: Numbers or strings, one for each row.
        protocol: `market`, `sysu`, `llcm` or `plain`. With no cameras, nothing is ignored.
        rerank, query_expansion: Also give those scores, under `rerank/` and `expansion/`.
        cross_rerank: Also give `cross-rerank/`, for queries of another modality than the gallery's.
        verification: Also give `TPR@FMR=...` and `threshold@FMR=...`.

    Returns:
        `Rank-1`, `Rank-5`, `Rank-10`, `Rank-20`, `mAP`, `mINP` and `mAP-trapezoid` in percent, and how many
        queries were scored (`queries`) and had no match (`skipped`).
    """
    query = _features("query", query)
    gallery = _features("gallery", gallery).to(query.device)
    if query.shape[1] != gallery.shape[1]:
        raise ReIDError(f"The query features are {query.shape[1]} wide, but the gallery's are {gallery.shape[1]}.")
    matches = pair_up(query_ids, gallery_ids, query_cameras, gallery_cameras, protocol, query.device)
    for name, features, labels in (("query", query, matches.query), ("gallery", gallery, matches.gallery)):
        if len(features) != len(labels.identity):
            raise ReIDError(f"There are {len(features)} {name} features, but {len(labels.identity)} {name}_ids.")

    scores = rank_queries(cosine_scorer(query, gallery), matches).summary()
    if verification:
        scores |= verify(cosine_scorer(query, gallery), matches)
    if query_expansion:
        scorer = cosine_scorer(expand_queries(query, gallery), gallery)
        scores |= prefixed("expansion", rank_queries(scorer, matches).summary())
    for prefix, wanted, across in (("rerank", rerank, False), ("cross-rerank", cross_rerank, True)):
        if wanted:
            scores |= prefixed(prefix, rank_queries(reranking_scorer(query, gallery, across), matches).summary())
    return scores


def prefixed(prefix: str, scores: dict[str, Any]) -> dict[str, Any]:
    return {f"{prefix}/{name}": value for name, value in scores.items()}


def pair_up(
    query_ids: Any,
    gallery_ids: Any,
    query_cameras: Any,
    gallery_cameras: Any,
    protocol: str,
    device: torch.device | str = "cpu",
) -> Matches:
    """Check the labels of a trial, and number them."""
    if protocol not in RULES:
        raise ReIDError(f"There is no protocol '{protocol}'. {suggest(protocol, RULES)}")
    identities = _numbered("ids", query_ids, gallery_ids)
    if (query_cameras is None) != (gallery_cameras is None):
        raise ReIDError("Give both query_cameras and gallery_cameras, or neither.")
    if RULES[protocol].blind_cameras and (query_cameras is None or _array(query_cameras).dtype.kind not in "iuf"):
        raise ReIDError(f"The protocol '{protocol}' needs the cameras, as the benchmark numbers them.")
    if query_cameras is None:
        cameras = (np.zeros_like(identities[0]), np.ones_like(identities[1]))
    else:
        cameras = _numbered("cameras", query_cameras, gallery_cameras)
    sides = []
    for name, identity, camera in zip(("query", "gallery"), identities, cameras, strict=True):
        if len(identity) != len(camera):
            raise ReIDError(f"There are {len(identity)} {name}_ids, but {len(camera)} {name}_cameras.")
        sides.append(Labels(torch.tensor(identity, device=device), torch.tensor(camera, device=device)))
    return Matches(sides[0], sides[1], RULES[protocol])


def _features(name: str, values: Any) -> Tensor:
    if not isinstance(values, Tensor):
        with warnings.catch_warnings(action="ignore"):  # a read-only array is fine, as it is never written
            values = torch.from_numpy(np.ascontiguousarray(values, np.float32))
    features = values.detach().float().contiguous()
    if features.ndim != 2 or not features.numel():
        raise ReIDError(f"The {name} features must be (rows, width) and not empty, but are {tuple(features.shape)}.")
    if len(broken := (~torch.linalg.vector_norm(features, dim=1).isfinite()).nonzero()):
        raise ReIDError(f"{len(broken)} {name} features hold NaN or infinity; the first is row {int(broken[0])}.")
    return features


def _array(values: Any) -> np.ndarray:
    array = values.cpu().numpy() if isinstance(values, Tensor) else np.asarray(values)
    return np.array(array.tolist()) if array.dtype.kind in "OT" else array


def _numbered(name: str, query: Any, gallery: Any) -> tuple[np.ndarray, np.ndarray]:
    """int64 labels for both sides. Whole numbers keep their values, which a rule may refer to."""
    query, gallery = _array(query), _array(gallery)
    if query.ndim != 1 or gallery.ndim != 1:
        raise ReIDError(f"query_{name} and gallery_{name} must each be one label a row.")
    if (query.dtype.kind in "US") != (gallery.dtype.kind in "US") and len(query) and len(gallery):
        raise ReIDError(f"One of query_{name} and gallery_{name} holds strings and the other numbers.")
    both = np.concatenate([query, gallery])
    if both.dtype.kind in "US":
        both = np.unique(both, return_inverse=True)[1]
    elif both.dtype.kind not in "iub" and not (both.dtype.kind == "f" and (both % 1 == 0).all()):
        raise ReIDError(f"query_{name} and gallery_{name} must be whole numbers or strings, with none missing.")
    return both[: len(query)].astype(np.int64), both[len(query) :].astype(np.int64)
