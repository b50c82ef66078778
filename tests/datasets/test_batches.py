from pathlib import Path

import numpy as np
import pytest
import torch

from reidtools.datasets import transforms
from reidtools.datasets.captions import END, START, tokenize
from reidtools.datasets.loaders import build_test_loader, build_train_loader
from reidtools.datasets.readers import CustomDataset
from reidtools.datasets.samplers import CrossModalSampler, IdentitySampler, ShuffleSampler
from reidtools.errors import ReIDError
from reidtools.structures import Record, Records, Split
from tests.helpers import write_image, write_table


def records_with(counts):
    """`counts` holds (RGB images, infrared images) for each identity."""
    rows = [
        Record(f"{identity}/{modality}/{n}", str(identity), Split.TRAIN, modality=modality)
        for identity, pair in enumerate(counts)
        for modality, count in enumerate(pair)
        for n in range(count)
    ]
    return Records.from_rows(Path(), rows)


@pytest.mark.parametrize("counts", [[8] * 12, [1] * 9, [300, 1, 1, 2, 3, 40], [500, 500, 1, 1]], ids=str)
def test_every_batch_is_p_distinct_identities_by_k(counts):
    records = records_with((count, 0) for count in counts)
    batches = records.identity[IdentitySampler(records, 4, 4).draw(np.random.default_rng(0))].reshape(-1, 4, 4)
    assert len(batches)
    assert (batches == batches[..., :1]).all()
    assert all(len(set(batch[:, 0])) == 4 for batch in batches)


def test_an_epoch_sees_nearly_every_image_once():
    drawn = IdentitySampler(records_with([(8, 0)] * 100), 4, 4).draw(np.random.default_rng(0))
    assert drawn.size == 800
    assert len(np.unique(drawn)) >= 790


def test_cross_modal_batches_hold_k_of_each_and_count_what_is_missing():
    records = records_with([(5, 3), (1, 9), (4, 4), (6, 0), (0, 2), (0, 5)])
    sampler = CrossModalSampler(records, 3, 2)
    groups = sampler.draw(np.random.default_rng(0)).reshape(-1, 4)
    for rows in groups:
        (identity,) = set(records.identity[rows])
        assert records.modality[rows].tolist() == {3: [0] * 4, 4: [1] * 4, 5: [1] * 4}.get(identity, [0, 0, 1, 1])
    assert "2 have no RGB and 1 no infrared" in sampler.notes[0]


@pytest.mark.parametrize(
    ("sampler", "arguments", "message"),
    [
        (IdentitySampler, (1, 4), "at least 2"),
        (IdentitySampler, (7, 4), "training identities, 6"),
        (IdentitySampler, (6, 4, 4), "multiple of 4"),
        (ShuffleSampler, (5, 2), "multiple of 2"),
        (CrossModalSampler, (2, 2), "both RGB and infrared"),
    ],
)
def test_an_impossible_batch_is_refused_with_the_fix(sampler, arguments, message):
    with pytest.raises(ReIDError, match=message):
        sampler(records_with([(3, 0)] * 6), *arguments)


def test_batches_follow_from_seed_and_epoch_whatever_the_workers_and_the_cache(synthetic):
    records = CustomDataset(synthetic("text")).read()
    pipeline = [dict(type=name) for name in ("RandomErasing", "PadCrop", "WordAugment")] + [
        dict(type="RandomFlip", prob=0.5)
    ]

    def epochs(workers, cache=False):
        cfg = dict(sampler=dict(type="ShuffleSampler", batch_size=64), pipeline=pipeline, num_workers=workers)
        loader = build_train_loader(records, cfg | {"cache": cache}, (32, 16), ("image", "text"))
        for loader.sampler.epoch in range(2):
            yield from loader

    first, second = epochs(0)
    for settings in ((2, False), (2, True), (0, True)):
        torch.testing.assert_close(list(epochs(*settings)), [first, second])
    assert (first["image"].dtype, first["image"].shape) == (torch.uint8, (64, 32, 16, 3))
    assert not torch.equal(*(batch["image"][batch["row"].argsort()] for batch in (first, second)))
    assert first["text"][:, -1].max() == END, "padding is trimmed to the longest caption"


def test_a_test_image_is_loaded_once_however_many_captions_it_has(tmp_path):
    rows = [(write_image(tmp_path / f"{n % 2}.png"), n % 2, f"caption {n}", "test") for n in range(6)]
    reader = CustomDataset(write_table(tmp_path, "path identity caption split", rows))
    records = reader.read()
    loader = build_test_loader(records, reader.protocols(records, True), dict(batch_size=4, num_workers=0), (8, 8))
    assert [sum(len(batch.get(name, ())) for batch in loader) for name in ("image", "text")] == [2, 6]


def test_a_long_caption_keeps_its_end_token_and_is_counted():
    ids, cut = tokenize(["red " * 100, "red " * 75, "red <end_of_text> coat"])
    assert cut == 1
    assert ids[:2, [0, -1]].tolist() == [[START, END]] * 2
    assert (ids[2] == END).sum() == 1


def test_word_augmentation_masks_replaces_and_drops_at_its_rates():
    np.random.seed(0)
    (ids,), _ = tokenize(["red " * 50])
    results = np.stack([transforms.WordAugment()({"text": ids.copy()})["text"] for _ in range(400)])
    kept, masked = (results == ids[1]).sum() / 20000, (results == transforms.WordAugment.MASK).sum() / 20000
    dropped = 1 - (results.argmax(axis=1) - 1).sum() / 20000
    assert [kept, masked, dropped] == pytest.approx([0.8, 0.12, 0.04], abs=0.01)


@pytest.mark.parametrize("name", [each.__name__ for each in transforms.ImageAugmentation.__subclasses__()])
def test_an_augmentation_changes_the_picture_but_not_its_form(name):
    np.random.seed(0)
    image = np.random.randint(256, size=(32, 16, 3), dtype=np.uint8)
    changed = getattr(transforms, name)(prob=1)({"img": image.copy()})["img"]
    assert (changed.shape, changed.dtype) == (image.shape, image.dtype)
    assert (changed != image).any()
    assert (getattr(transforms, name)(prob=0)({"img": image.copy()})["img"] == image).all()


def test_channel_exchange_fills_all_channels_with_one_of_them_or_with_grey():
    np.random.seed(0)
    pixel = np.array([[[200, 100, 0]]], np.uint8)
    seen = {tuple(transforms.ChannelExchange(prob=1)({"img": pixel})["img"][0, 0]) for _ in range(50)}
    assert seen == {(value,) * 3 for value in (200, 100, 0, 119)}


def test_channel_erasing_erases_another_rectangle_in_each_channel():
    np.random.seed(0)
    erased = transforms.ChannelErasing(prob=1)({"img": np.zeros((64, 32, 3), np.uint8)})["img"] > 0
    for mask in erased.transpose(2, 0, 1):
        assert (mask == np.outer(mask.any(axis=1), mask.any(axis=0))).all()
        assert 0.015 < mask.mean() < 0.42
    assert (erased.any(axis=2) != erased.all(axis=2)).any()
