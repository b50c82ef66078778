"""The nearest rows of a gallery: exactly, or from a shortlist that FAISS draws up."""

from typing import Any

import numpy as np
import torch

from reidtools.evaluation.kernels import products
from reidtools.evaluation.similarity import blocks

SHORTLIST = 512
TRAINING_ROWS = 4096


def exact_nearest(queries: np.ndarray, gallery: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """(cosines, rows), each (Q, count), best first, for unit rows."""
    parts = [
        products(torch.from_numpy(queries[rows]), torch.from_numpy(gallery)).topk(min(count, len(gallery)))
        for rows in blocks(len(queries), len(gallery))
    ]
    return torch.cat([part.values for part in parts]).numpy(), torch.cat([part.indices for part in parts]).numpy()


class Shortlist:
    """Scans codes of two bits a dimension, then scores the best candidates exactly.

    Every row is scanned, so recall does not rest on the gallery falling into clusters, as an inverted file's does.
    """

    def __init__(self, codes: Any) -> None:
        self.codes = codes

    @classmethod
    def build(cls, gallery: np.ndarray) -> Shortlist:
        import faiss

        width = gallery.shape[1]
        codes = faiss.IndexPQFastScan(width, width // np.gcd(width, 2).item(), 4, faiss.METRIC_INNER_PRODUCT)
        codes.train(gallery[np.random.default_rng(0).integers(len(gallery), size=TRAINING_ROWS)])
        codes.add(gallery)
        return cls(codes)

    @classmethod
    def from_bytes(cls, stored: np.ndarray) -> Shortlist:
        import faiss

        return cls(faiss.deserialize_index(stored))

    def to_bytes(self) -> np.ndarray:
        import faiss

        return faiss.serialize_index(self.codes)

    def nearest(self, queries: np.ndarray, gallery: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """As `exact_nearest`."""
        if (length := max(SHORTLIST, 8 * count)) >= len(gallery):
            return exact_nearest(queries, gallery, count)
        candidates = self.codes.search(queries, length)[1]
        cosines = np.stack([gallery[rows] @ query for query, rows in zip(queries, candidates, strict=True)])
        cosines[candidates < 0] = -np.inf
        order = np.argsort(-cosines, axis=1)[:, :count]
        return np.take_along_axis(cosines, order, 1), np.take_along_axis(candidates, order, 1)
