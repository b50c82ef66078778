"""The one image loader, shared by training, testing and inference."""

import struct
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from reidtools.errors import ReIDError

# Pillow opens many more, some by starting another program.
FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP")
SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp"})
MAX_PIXELS = 80_000_000
PHOTO_PIXELS = 1_000_000
STRETCH_PERCENTILES = (0.5, 99.5)
_DEEP_MODES = ("I", "F", "I;16", "I;16L", "I;16B", "I;16N")


def load_image(path: Path, size: tuple[int, int] | None = None) -> np.ndarray:
    """The file as upright uint8 RGB, at `size` = (height, width) if given. Any fault is an error that names it."""
    try:
        with Image.open(path, formats=FORMATS) as image:
            pixels = image.width * image.height
            if pixels > MAX_PIXELS:
                raise Image.DecompressionBombError
            if size and pixels > PHOTO_PIXELS:  # JPEG can decode at 1/2, 1/4 or 1/8 scale, for a fraction of the work
                image.draft(None, (2 * max(size),) * 2)
            ImageOps.exif_transpose(image, in_place=True)
            return resize(to_rgb(image), size) if size else to_rgb(image)
    except FileNotFoundError:
        raise ReIDError(f"The image {path} does not exist.") from None
    except Image.DecompressionBombError:
        raise ReIDError(f"The image {path} has more than {MAX_PIXELS:,} pixels, the limit.") from None
    except Image.UnidentifiedImageError:
        cause = "is not a JPEG, PNG, BMP, TIFF or WebP file" if path.stat().st_size else "is empty"
        raise ReIDError(f"The image {path} {cause}.") from None
    except (OSError, SyntaxError, ValueError, EOFError, struct.error) as error:
        raise ReIDError(f"The image {path} cannot be decoded: {error}.") from error


def as_rgb(picture: Image.Image | np.ndarray, channel_order: str = "rgb") -> np.ndarray:
    """An image in memory as uint8 RGB, treated as its file would be. `channel_order` is that of an array."""
    if channel_order not in ("rgb", "bgr"):
        raise ReIDError(f"channel_order must be 'rgb' or 'bgr', not {channel_order!r}.")
    if isinstance(picture, Image.Image):
        return to_rgb(ImageOps.exif_transpose(picture))
    pixels = np.asarray(picture)
    pixels = pixels[..., 0] if pixels.shape[2:] == (1,) else pixels
    is_colour = pixels.dtype == np.uint8 and pixels.shape[2:] in ((3,), (4,))
    if not pixels.size or not (is_colour or (pixels.ndim == 2 and pixels.dtype.kind in "uif")):
        raise ReIDError(
            f"An image array must be uint8 (H, W, 3 or 4), or grey (H, W), but this is {pixels.dtype} {pixels.shape}."
        )
    if is_colour and channel_order == "bgr":
        pixels = cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB if pixels.shape[2] == 3 else cv2.COLOR_BGRA2RGBA)
    if pixels.shape[2:] == (3,):
        return pixels
    return to_rgb(Image.fromarray(pixels if pixels.dtype == np.uint8 else pixels.astype(np.float32)))


def to_rgb(image: Image.Image) -> np.ndarray:
    """uint8 (H, W, 3). Grey is repeated, and transparent pixels turn black whatever colour they hide."""
    if image.mode in _DEEP_MODES:
        return cv2.cvtColor(stretch(np.asarray(image)), cv2.COLOR_GRAY2RGB)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def stretch(values: np.ndarray) -> np.ndarray:
    """More than 8 bits to uint8: linear from the image's 0.5th to its 99.5th percentile, clipped beyond.

    Thermal sensors use a narrow band of their range; percentiles keep a dead or hot pixel from setting it.
    """
    values = values.astype(np.float32)
    if not np.isfinite(values).all():
        raise ValueError("it holds NaN or infinite values")
    low, high = np.percentile(values, STRETCH_PERCENTILES)
    if low == high:
        low, high = values.min(), values.max()
    return ((values - low) * (255 / ((high - low) or 1))).clip(0, 255).round().astype(np.uint8)


def resize(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Bilinear, after averaging whole blocks of pixels where it shrinks twofold or more, against aliasing."""
    height, width = size
    down, across = max(pixels.shape[0] // height, 1), max(pixels.shape[1] // width, 1)
    if down > 1 or across > 1:
        pixels = np.asarray(Image.fromarray(pixels).reduce((across, down)))
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR)
