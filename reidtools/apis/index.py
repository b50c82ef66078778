"""A gallery that is embedded once, added to later, and searched."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from reidtools.apis.inferencer import Picture, ReIDInferencer
from reidtools.apis.nearest import Shortlist, exact_nearest
from reidtools.apis.sources import Item, distinct_images
from reidtools.datasets.readers.vocabulary import modality_named
from reidtools.errors import ReIDError
from reidtools.files import atomic_write

INDEX_VERSION = 1
METADATA_KEY = "reidtools_index"


class Match(NamedTuple):
    path: str
    score: float
    identity: str


class GalleryIndex:
    """The embeddings of one model, with each image's path and identity.

    A calibrated index keeps the embeddings of held-out probes, and from them sets a threshold for each kind of query
    (`rgb`, `ir`, `text`). A larger gallery gives a stranger more chances, so the thresholds follow every addition.
    """

    def __init__(self, model: ReIDInferencer) -> None:
        self.model = model
        self.vectors = np.empty((0, 0), np.float32)
        self.columns: dict[str, list[str]] = {"path": [], "identity": [], "stamp": []}
        self.shortlist: Shortlist | None = None
        self.probes: dict[str, tuple[np.ndarray, list[str]]] = {}
        self.false_match_rate = 0.0
        self.thresholds: dict[str, float] = {}

    def __len__(self) -> int:
        return len(self.vectors)

    def add(self, items: Sequence[Item]) -> int:
        """Embed the images that are new or have changed, and return their number. Labels are brought up to date."""
        columns = {name: list(cells) for name, cells in self.columns.items()}
        row_of, stale = {path: row for row, path in enumerate(columns["path"])}, {}
        for item in distinct_images(items):
            if (row := row_of.setdefault(item.path, len(row_of))) == len(columns["path"]):
                for name, cells in columns.items():
                    cells.append(item.path if name == "path" else "")
            columns["identity"][row] = item.identity or columns["identity"][row]
            if columns["stamp"][row] != (stamp := _stamp(item)):
                columns["stamp"][row], stale[row] = stamp, item
        if stale:
            new = self.model.embed([item.path for item in stale.values()], [item.modality for item in stale.values()])
            vectors = np.empty((len(row_of), new.shape[1]), np.float32)
            vectors[: len(self)] = self.vectors.reshape(-1, new.shape[1])
            vectors[list(stale)] = new
            self.vectors, self.shortlist = vectors, self.shortlist and Shortlist.build(vectors)
        self.columns = columns
        self._set_thresholds()
        return len(stale)

    def make_approximate(self) -> None:
        """Search with FAISS from now on, which pays from about 100,000 images."""
        self.shortlist = self.shortlist or Shortlist.build(self.vectors)

    def calibrate(self, probes: Sequence[Item], false_match_rate: float = 0.01) -> None:
        """Set thresholds at which at most about this share of strangers gets a match.

        `probes` must show identities that training never saw. One that the gallery knows by name stands in for a
        stranger, as its own images are ignored.
        """
        if not 0 < false_match_rate < 1:
            raise ReIDError(f"The false-match rate must lie between 0 and 1, not {false_match_rate}.")
        indexed = set(self.columns["path"])
        images = [item for item in distinct_images(probes) if item.identity or item.path not in indexed]
        kinds = {kind: [item for item in images if item.modality == kind] for kind in ("rgb", "ir")}
        kinds["text"] = [item for item in probes if item.caption and "text" in self.model.backend.encoders]
        kinds = {kind: items for kind, items in kinds.items() if items}
        if (fewest := min(map(len, kinds.values()), default=0)) < (needed := np.ceil(1 / false_match_rate - 1)):
            raise ReIDError(f"A rate of {false_match_rate} needs {needed:.0f} probes of each kind; there are {fewest}.")
        self.probes, self.false_match_rate = {}, false_match_rate
        for kind, items in kinds.items():
            queries = [item.caption if kind == "text" else item.path for item in items]
            self.probes[kind] = self._embed(queries, kind), [item.identity for item in items]
        self._set_thresholds()

    def _set_thresholds(self) -> None:
        """The k-th highest of n probes' best impostor scores, k = floor(rate (n + 1)), as in conformal prediction."""
        names, self.thresholds = self.columns["identity"], {}
        own = Counter(filter(None, names))
        for kind, (vectors, identities) in self.probes.items():
            cosines, rows = exact_nearest(vectors, self.vectors, 1 + max(own[name] for name in identities))
            best = [
                next((cosine for cosine, row in zip(*found, strict=True) if not name or names[row] != name), None)
                for name, *found in zip(identities, cosines.tolist(), rows.tolist(), strict=True)
            ]
            if None in best:
                raise ReIDError("The gallery holds only a probe's own identity, so that probe cannot play a stranger.")
            self.thresholds[kind] = float(np.sort(np.array(best))[-int(self.false_match_rate * (len(best) + 1) + 1e-9)])

    def _embed(self, queries: Sequence[Picture], kind: str) -> np.ndarray:
        return self.model.embed_text(queries) if kind == "text" else self.model.embed(queries, kind)  # type: ignore[arg-type]

    def search(
        self, queries: Sequence[Picture], kind: str = "rgb", top_k: int = 10, threshold: float | None = None
    ) -> list[list[Match]]:
        """For each query its matches, best first. The first one's identity is the answer; none means "no match".

        Args:
            kind: `rgb` or `ir` for images, or `text` for sentences.
            threshold: Scores must be above it. By default the calibrated one, if there is one.
        """
        kind = kind if kind == "text" else modality_named(kind).name.lower()
        if top_k < 1 or not len(self):
            raise ReIDError(f"Cannot give the top {top_k} of an index of {len(self)} images.")
        if threshold is None and self.thresholds and kind not in self.thresholds:
            raise ReIDError(f"This index is not calibrated for {kind} queries. Give a threshold; -1 accepts all.")
        limit = self.thresholds.get(kind, -np.inf) if threshold is None else threshold
        if not len(vectors := self._embed(queries, kind)):
            return []
        cosines, rows = (self.shortlist.nearest if self.shortlist else exact_nearest)(vectors, self.vectors, top_k)
        paths, names = self.columns["path"], self.columns["identity"]
        return [
            [Match(paths[row], cosine, names[row]) for cosine, row in zip(*found, strict=True) if cosine > limit]
            for found in zip(cosines.tolist(), rows.tolist(), strict=True)
        ]

    def save(self, path: str | Path) -> None:
        """One safetensors file: arrays, with the labels as JSON bytes."""
        labels = {"columns": self.columns, "probes": {kind: names for kind, (_, names) in self.probes.items()}}
        arrays: dict[str, np.ndarray] = {
            "vectors": self.vectors,
            "labels": np.frombuffer(json.dumps(labels).encode(), np.uint8),
        }
        arrays |= {f"probes.{kind}": vectors for kind, (vectors, _) in self.probes.items()}
        arrays |= {"shortlist": self.shortlist.to_bytes()} if self.shortlist else {}
        meta = dict(format_version=INDEX_VERSION, model=self.model.backend.fingerprint, thresholds=self.thresholds)
        with atomic_write(Path(path)) as stream:
            stream.write(save(arrays, {METADATA_KEY: json.dumps(meta | {"false_match_rate": self.false_match_rate})}))

    @classmethod
    def load(cls, path: str | Path, model: ReIDInferencer) -> GalleryIndex:
        try:
            with safe_open(path, "pt") as file:  # as tensors, the vectors are mapped and not read
                meta = json.loads((file.metadata() or {})[METADATA_KEY])
                tensors: dict[str, torch.Tensor] = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        except (OSError, SafetensorError, KeyError) as error:
            raise ReIDError(f"{path} is missing, truncated or not a reidtools index ({error}).") from error
        if meta["format_version"] > INDEX_VERSION:
            raise ReIDError(f"{path} has format {meta['format_version']}; upgrade reidtools to open it.")
        if meta["model"] != model.backend.fingerprint:
            raise ReIDError(f"{path} holds the embeddings of another model than {model.path}. Make a new index for it.")
        index, labels = cls(model), json.loads(tensors["labels"].numpy().tobytes())
        index.vectors, index.columns = tensors["vectors"].numpy(), labels["columns"]
        index.probes = {kind: (tensors[f"probes.{kind}"].numpy(), names) for kind, names in labels["probes"].items()}
        index.thresholds, index.false_match_rate = meta["thresholds"], meta["false_match_rate"]
        index.shortlist = Shortlist.from_bytes(tensors["shortlist"].numpy()) if "shortlist" in tensors else None
        return index


def _stamp(item: Item) -> str:
    """Changes when the image must be embedded again."""
    try:
        status = Path(item.path).stat()
    except OSError:
        raise ReIDError(f"The image {item.path} does not exist.") from None
    return f"{item.modality} {status.st_size} {status.st_mtime_ns}"
