import numpy as np
import pytest
from PIL import Image

from reidtools.datasets import images
from reidtools.datasets.images import load_image
from reidtools.errors import ReIDError

PICTURE = np.kron([[[200], [40]], [[90], [10]]], np.ones((16, 8, 1))) * [1, 0.5, 0.25]
PICTURE = PICTURE.astype(np.uint8)
SIZE = PICTURE.shape[:2]


def assert_shows(path, wanted=PICTURE):
    loaded = load_image(path, SIZE)
    assert (loaded.dtype, loaded.shape) == (np.uint8, (*SIZE, 3))
    assert np.abs(loaded.astype(int) - wanted).mean() < 5


@pytest.mark.parametrize("name", ["a.jpg", "a.JPEG", "a.png", "a.BMP", "a.tif", "a.webp", "画像 é.png"])
def test_every_format(name, tmp_path):
    Image.fromarray(PICTURE).save(tmp_path / name, lossless=True, subsampling=0)
    assert_shows(tmp_path / name)


@pytest.mark.parametrize(("mode", "name"), [("P", "a.png"), ("RGBA", "a.png"), ("CMYK", "a.jpg"), ("CMYK", "a.tif")])
def test_every_colour_mode(mode, name, tmp_path):
    Image.fromarray(PICTURE).convert(mode, palette=Image.Palette.ADAPTIVE).save(tmp_path / name)
    assert_shows(tmp_path / name)


def test_grey_is_repeated(tmp_path):
    Image.fromarray(PICTURE[..., 0]).save(tmp_path / "a.png")
    assert_shows(tmp_path / "a.png", PICTURE[..., :1])


@pytest.mark.parametrize("scale", [1, 160])
def test_exif_rotation_in_crops_and_in_13_megapixel_photos(scale, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(PICTURE).repeat(scale, 0).repeat(scale, 1)).save(tmp_path / "a.jpg", exif=exif, quality=98)
    assert_shows(tmp_path / "a.jpg")


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_a_narrow_16_bit_band_is_stretched_despite_a_dead_pixel(name, tmp_path):
    values = PICTURE[..., 0].astype(np.uint16) + 29000
    values[5, 5] = 0
    Image.fromarray(values).save(tmp_path / name)
    assert_shows(tmp_path / name, (PICTURE[..., :1] - 10.0) * 255 / 190)


@pytest.mark.parametrize("suffix", ["jpg", "png", "bmp", "tif", "webp"])
@pytest.mark.parametrize("share", [0, 0.05, 0.9])
def test_an_empty_or_truncated_file_is_named(suffix, share, tmp_path):
    path = tmp_path / f"cut.{suffix}"
    Image.fromarray(np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8)).save(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ReIDError, match=path.name):
        load_image(path, SIZE)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ReIDError, match=r"gone\.jpg does not exist"):
        load_image(tmp_path / "gone.jpg", SIZE)


def test_too_many_pixels_are_refused_from_the_header(tmp_path):
    Image.new("1", (images.MAX_PIXELS // 8000 + 1, 8000)).save(path := tmp_path / "huge.png")
    path.write_bytes(path.read_bytes()[:100])  # decoding would fail with another message
    with pytest.raises(ReIDError, match="more than 80,000,000 pixels"):
        load_image(path, SIZE)
