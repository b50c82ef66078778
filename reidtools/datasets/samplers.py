"""Samplers draw an epoch as (batches, batch size) rows for the whole job; each rank takes its share of columns."""

from abc import ABC, abstractmethod

import numpy as np

from reidtools.errors import ReIDError
from reidtools.registry import DATA_SAMPLERS
from reidtools.structures import Modality, Records, Split


class Sampler(ABC):
    batches: int
    notes: tuple[str, ...] = ()

    @abstractmethod
    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """Rows of the record table, (batches, batch size)."""


@DATA_SAMPLERS.register_module()
class ShuffleSampler(Sampler):
    """Batches of `batch_size` rows in random order, as text-to-image training uses. The remainder is dropped."""

    def __init__(self, records: Records, batch_size: int, world_size: int = 1) -> None:
        self.rows, self.batch_size = records.rows(Split.TRAIN), batch_size
        if not 2 <= batch_size <= len(self.rows):
            raise ReIDError(
                f"train_dataloader.sampler.batch_size is {batch_size}. It must be from 2 to the number of "
                f"training rows, {len(self.rows)}."
            )
        _check_divisible("batch_size", batch_size, world_size)
        self.batches = len(self.rows) // batch_size

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        return rng.permutation(self.rows)[: self.batches * self.batch_size].reshape(self.batches, -1)


@DATA_SAMPLERS.register_module()
class IdentitySampler(Sampler):
    """Batches of P = `identities` distinct identities x K = `instances` images.

    An identity with n images appears about n / K times an epoch, so that each image is seen about once.
    One with fewer than K repeats its images.
    """

    def __init__(self, records: Records, identities: int, instances: int, world_size: int = 1) -> None:
        rows = records.rows(Split.TRAIN)
        rows = rows[np.argsort(records.identity[rows], kind="stable")]
        per_identity = np.split(rows, np.flatnonzero(np.diff(records.identity[rows])) + 1)
        if not 2 <= identities <= len(per_identity):
            raise ReIDError(
                f"train_dataloader.sampler.identities is {identities}. It must be at least 2, so that there are "
                f"negatives, and at most the number of training identities, {len(per_identity)}."
            )
        if instances < 1:
            raise ReIDError(f"train_dataloader.sampler.instances is {instances}. It must be at least 1.")
        _check_divisible("identities", identities, world_size)
        self.identities, self.instances = identities, instances
        self.pools = self._pools(records, per_identity)
        turns = np.array([max(round(max(map(len, pools)) / instances), 1) for pools in self.pools])
        self.batches = int(turns.sum()) // identities
        self.turns = np.minimum(turns, self.batches)

    def _pools(self, records: Records, per_identity: list[np.ndarray]) -> list[list[np.ndarray]]:
        """For each identity, the sets of rows that K are taken from in each of its turns."""
        return [[rows] for rows in per_identity]

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        seats = self._seat_identities(rng).ravel()
        drawn = np.empty((len(seats), len(self.pools[0]), self.instances), np.int64)
        turns = np.bincount(seats, minlength=len(self.pools))
        for pools, places in zip(self.pools, np.split(seats.argsort(kind="stable"), turns.cumsum()), strict=False):
            for side, pool in enumerate(pools):
                drawn[places, side] = np.resize(rng.permutation(pool), (len(places), self.instances))
        return drawn.reshape(self.batches, -1)

    def _seat_identities(self, rng: np.random.Generator) -> np.ndarray:
        """(batches, P) identities: each turn, in random order, joins the first open batch that lacks its identity."""
        batches: list[list[int]] = [[] for _ in range(self.batches)]
        earliest, first_open = [0] * len(self.turns), 0
        for identity in rng.permutation(np.repeat(np.arange(len(self.turns)), self.turns)).tolist():
            place = max(earliest[identity], first_open)
            if place < self.batches:
                batches[place].append(identity)
                earliest[identity] = place + 1
                first_open += len(batches[place]) == self.identities
        for batch in batches[first_open:]:
            spare = rng.choice(len(self.turns), self.identities, replace=False).tolist()
            batch += [identity for identity in spare if identity not in batch][: self.identities - len(batch)]
        return rng.permutation(batches)


@DATA_SAMPLERS.register_module()
class CrossModalSampler(IdentitySampler):
    """Batches of P identities x (K RGB + K IR). An identity that lacks a modality gives 2 K of the other."""

    def _pools(self, records: Records, per_identity: list[np.ndarray]) -> list[list[np.ndarray]]:
        pools = [[rows[records.modality[rows] == modality] for modality in Modality] for rows in per_identity]
        no_rgb, no_ir = (sum(not len(sides[modality]) for sides in pools) for modality in Modality)
        if no_rgb + no_ir == len(pools):
            raise ReIDError(
                f"No training identity in {records.root} has both RGB and infrared images. "
                "Give a modality column, or rgb/ and ir/ folders."
            )
        self.notes = (f"Of {len(pools)} training identities, {no_rgb} have no RGB and {no_ir} no infrared image.",)
        return [
            sides if all(map(len, sides)) else [rows, rows] for sides, rows in zip(pools, per_identity, strict=True)
        ]


def _check_divisible(option: str, count: int, world_size: int) -> None:
    if count % world_size:
        raise ReIDError(
            f"train_dataloader.sampler.{option} is {count}, which {world_size} processes cannot share equally. "
            f"Make it a multiple of {world_size}, or use a number of processes that divides it."
        )
