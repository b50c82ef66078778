"""Training augmentations, as mmcv transforms; mmcv's own may stand beside them.

`results` holds `img` (uint8 RGB at the model's input size), `modality` and, for text models, `text` (77 ids).
They draw from `np.random`, which the loader seeds for each sample.
"""

import math
from abc import abstractmethod
from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform

from reidtools.datasets.captions import END, START
from reidtools.registry import TRANSFORMS

Results = dict[str, Any]
IMAGENET_MEAN = (124, 116, 104)


class ImageAugmentation(BaseTransform):
    """Changes `img` with probability `prob`."""

    def __init__(self, prob: float = 0.5) -> None:
        self.prob = prob

    def transform(self, results: Results) -> Results:
        if np.random.random() < self.prob:
            results["img"] = self.change(results["img"])
        return results

    @abstractmethod
    def change(self, image: np.ndarray) -> np.ndarray: ...


@TRANSFORMS.register_module()
class HorizontalFlip(ImageAugmentation):
    def change(self, image: np.ndarray) -> np.ndarray:
        return cv2.flip(image, 1)


@TRANSFORMS.register_module()
class PadCrop(ImageAugmentation):
    """Pads with `padding` black pixels on each side, then crops the former size at a random place."""

    def __init__(self, padding: int = 10, prob: float = 1.0) -> None:
        super().__init__(prob)
        self.padding = padding

    def change(self, image: np.ndarray) -> np.ndarray:
        pad = self.padding
        top, left = np.random.randint(2 * pad + 1), np.random.randint(2 * pad + 1)
        padded = cv2.copyMakeBorder(image, pad, pad, pad, pad, cv2.BORDER_CONSTANT)
        return padded[top : top + image.shape[0], left : left + image.shape[1]]


@TRANSFORMS.register_module()
class RandomErasing(ImageAugmentation):
    """Fills a rectangle with the mean colour (Zhong et al., 2020); `area` is a share of the image."""

    def __init__(self, prob: float = 0.5, area: tuple[float, float] = (0.02, 0.4), min_aspect: float = 0.3) -> None:
        super().__init__(prob)
        self.area, self.log_aspect = area, math.log(min_aspect)

    def change(self, image: np.ndarray) -> np.ndarray:
        return cv2.rectangle(np.ascontiguousarray(image), self.box(*image.shape[:2]), IMAGENET_MEAN, cv2.FILLED)

    def box(self, height: int, width: int) -> tuple[int, int, int, int]:
        """(left, top, width, height), or an empty box if ten draws do not fit."""
        for _ in range(10):
            area = np.random.uniform(*self.area) * height * width
            aspect = math.exp(np.random.uniform(self.log_aspect, -self.log_aspect))
            tall, wide = round(math.sqrt(area * aspect)), round(math.sqrt(area / aspect))
            if tall < height and wide < width:
                return np.random.randint(width - wide + 1), np.random.randint(height - tall + 1), wide, tall
        return 0, 0, 0, 0


@TRANSFORMS.register_module()
class ChannelErasing(RandomErasing):
    """Erases a rectangle of its own in each channel (Ye et al., ICCV 2021)."""

    def change(self, image: np.ndarray) -> np.ndarray:
        for channel, mean in enumerate(IMAGENET_MEAN):
            left, top, wide, tall = self.box(*image.shape[:2])
            image[top : top + tall, left : left + wide, channel] = mean
        return image


@TRANSFORMS.register_module()
class ChannelExchange(ImageAugmentation):
    """Fills all three channels with the red, the green, the blue or the grey one (Ye et al., ICCV 2021)."""

    def change(self, image: np.ndarray) -> np.ndarray:
        choice = np.random.randint(4)
        plane = cv2.extractChannel(image, choice) if choice < 3 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        return cv2.cvtColor(plane, cv2.COLOR_GRAY2RGB)


@TRANSFORMS.register_module()
class RandomGrey(ImageAugmentation):
    """Removes colour, which infrared lacks."""

    def change(self, image: np.ndarray) -> np.ndarray:
        return cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)


@TRANSFORMS.register_module()
class RandomInvert(ImageAugmentation):
    """Takes the negative: what is bright to the eye may be dark to a thermal camera."""

    def change(self, image: np.ndarray) -> np.ndarray:
        return cv2.bitwise_not(image)


@TRANSFORMS.register_module()
class BrightnessContrast(ImageAugmentation):
    """b (c (x - mean) + mean), with b and c uniform within 1 +- `brightness` and 1 +- `contrast`."""

    def __init__(self, brightness: float = 0.2, contrast: float = 0.2, prob: float = 1.0) -> None:
        super().__init__(prob)
        self.brightness, self.contrast = brightness, contrast

    def change(self, image: np.ndarray) -> np.ndarray:
        gain = 1 + np.random.uniform(-self.brightness, self.brightness)
        contrast = 1 + np.random.uniform(-self.contrast, self.contrast)
        mean = sum(cv2.mean(image)) / 3
        return cv2.addWeighted(image, gain * contrast, image, 0, gain * (1 - contrast) * mean)


@TRANSFORMS.register_module()
class WordAugment(BaseTransform):
    """Each word token, with probability `prob`, is masked (60%), replaced at random (20%) or dropped (20%).

    CLIP has no mask token; as in IRRA and RDE, its rarest word serves. One word is always left.
    """

    MASK = START - 1

    def __init__(self, prob: float = 0.2) -> None:
        self.prob = prob

    def transform(self, results: Results) -> Results:
        words = results["text"][1 : results["text"].argmax()]
        draw = np.random.random(len(words))
        changed = np.where(draw < 0.8 * self.prob, np.random.randint(self.MASK, size=len(words)), words)
        changed[draw < 0.6 * self.prob] = self.MASK
        dropped = (draw >= 0.8 * self.prob) & (draw < self.prob)
        kept = words if dropped.all() else changed[~dropped]
        results["text"] = np.zeros_like(results["text"])
        results["text"][: len(kept) + 2] = (START, *kept, END)
        return results
