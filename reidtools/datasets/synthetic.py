"""Small synthetic data sets of cartoon people and vehicles, for the demo and the tests."""

import csv
import random
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw

COLOURS = {
    "red": (200, 40, 40),
    "orange": (240, 140, 30),
    "yellow": (235, 215, 50),
    "green": (50, 160, 70),
    "blue": (50, 90, 210),
    "purple": (140, 60, 170),
    "white": (235, 235, 235),
    "black": (40, 40, 45),
}
PATTERNS = ("plain", "striped", "pinstriped", "dotted", "belted")
# The shapes, which infrared keeps: pattern, hat, bag, legs. A vehicle reads them as livery, roof, lamps, body.
SHAPES = list(product(PATTERNS, range(4), range(3), range(3)))
Colour = tuple[int, ...]


class Look(NamedTuple):
    upper: str
    lower: str
    pattern: str
    hat: int
    bag: int
    legs: int

    def caption(self, rng: random.Random) -> str:
        clothes = [f"a {self.pattern} {self.upper} shirt", f"{self.lower} {('trousers', 'shorts', 'skirt')[self.legs]}"]
        rng.shuffle(clothes)
        return f"A person in {clothes[0]} and {clothes[1]}{' with a bag' * bool(self.bag)}."


def draw_data_set(root: Path, task: str, identities: int = 180, views: int = 4, test_identities: int = 40) -> None:
    """Write images and `annotations.csv` for the task `rgbir`, `text` or `vehicle`. Equal calls draw equal sets."""
    rng, rows = random.Random(0), []
    (root / "images").mkdir(parents=True, exist_ok=True)
    for identity, shape in enumerate(rng.sample(SHAPES, identities)):
        look = Look(rng.choice(list(COLOURS)), rng.choice(list(COLOURS)), *shape)
        for modality, view in product(("rgb", "ir") if task == "rgbir" else ("rgb",), range(views)):
            path = f"images/{identity:03d}_{modality}_{view}.png"
            _photograph(_vehicle if task == "vehicle" else _person, look, modality, rng).save(root / path)
            split = "test" if identity < test_identities else "train"
            row = dict(path=path, identity=f"{identity:03d}", camera=view % 2 + 1, modality=modality, split=split)
            rows.append(row | ({"caption": look.caption(rng)} if task == "text" else {}))
    with (root / "annotations.csv").open("w", newline="") as stream:
        writer = csv.DictWriter(stream, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def _photograph(
    subject: Callable[[Look, Colour, Colour, Colour], Image.Image], look: Look, modality: str, rng: random.Random
) -> Image.Image:
    """One view: the subject at a random place and scale, on a random ground, in random light, with noise."""
    upper, lower, skin = COLOURS[look.upper], COLOURS[look.lower], (225, 180, 145)
    ground = [rng.randint(105, 150) for _ in range(3)]
    if modality == "ir":  # heat says nothing of colour
        upper, lower, skin, ground = ((rng.randint(low, low + 40),) * 3 for low in (160, 120, 215, 20))  # type: ignore[assignment]
    figure = subject(look, upper, lower, skin)
    scene = np.asarray(Image.alpha_composite(Image.new("RGBA", figure.size, (*ground, 255)), figure))[..., :3]
    pose = cv2.getRotationMatrix2D((figure.width / 2, figure.height / 2), rng.uniform(-5, 5), rng.uniform(0.88, 1.04))
    pose = pose + [[0, 0, rng.uniform(-4, 4)] for _ in range(2)]
    scene = cv2.warpAffine(scene, pose, figure.size, borderMode=cv2.BORDER_REPLICATE) * rng.uniform(0.8, 1.1)
    noise = np.random.default_rng(rng.getrandbits(32)).normal(0, 4, (figure.height, figure.width, 1))
    return Image.fromarray((scene + noise).clip(0, 255).astype(np.uint8))


def _person(look: Look, upper: Colour, lower: Colour, skin: Colour) -> Image.Image:
    image = Image.new("RGBA", (64, 128))
    pen = ImageDraw.Draw(image)
    pen.ellipse((23, 14, 41, 34), skin)
    for left in (20, 34):
        pen.rectangle((left, 74, left + 10, 120), skin)
        pen.rectangle((left, 74, left + 10, (120, 94, 80)[look.legs]), lower)
    if look.legs == 2:
        pen.polygon((19, 74, 45, 74, 54, 102, 10, 102), lower)
    _patterned(pen, (16, 35, 48, 75), upper, look.pattern)
    if look.hat:
        hats = ((10, 20, 32, 10, 54, 20), (24, 19, 24, 3, 40, 3, 40, 19), (22, 20, 26, 10, 38, 10, 56, 22))
        pen.polygon(hats[look.hat - 1], lower)
    if look.bag:
        pen.rounded_rectangle(((2, 58, 15, 84), (49, 36, 61, 64))[look.bag - 1], 4, lower)
    return image


def _vehicle(look: Look, upper: Colour, lower: Colour, skin: Colour) -> Image.Image:
    image = Image.new("RGBA", (96, 96))
    pen = ImageDraw.Draw(image)
    left, right = ((28, 68), (12, 72), (50, 80))[look.legs]
    pen.rounded_rectangle((left, 26, right, 50), 6, lower)
    pen.rectangle((right - 20, 31, right - 5, 42), (170, 210, 230))
    _patterned(pen, (8, 46, 88, 70), upper, look.pattern)
    for wheel in (16, 62):
        pen.ellipse((wheel, 62, wheel + 18, 80), (20, 20, 20))
    if look.hat:
        pen.rectangle((left + 4, 25 - 4 * look.hat, left + 34 - 7 * look.hat, 25), upper)
    if look.bag:
        pen.ellipse(((80, 48, 92, 60), (4, 48, 16, 60))[look.bag - 1], skin)
    return image


def _patterned(pen: ImageDraw.ImageDraw, box: tuple[int, int, int, int], colour: Colour, pattern: str) -> None:
    left, top, right, bottom = box
    across, down = range(left + 3, right - 4, 11), range(top + 4, bottom - 4, 12)
    marks = {
        "plain": [],
        "striped": [(left, y, right, y + 4) for y in down],
        "pinstriped": [(x, top, x + 3, bottom) for x in across],
        "dotted": [(x, y, x + 5, y + 5) for x, y in product(across, down)],
        "belted": [(left, bottom - 14, right, bottom - 4)],
    }
    pen.rectangle(box, colour)
    for mark in marks[pattern]:
        pen.rectangle(mark, tuple(value // 3 if max(colour) > 60 else value * 3 for value in colour))
