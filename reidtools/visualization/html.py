"""Self-contained HTML. Templates escape every value, and pictures are embedded."""

import base64
import io
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure
from PIL import Image

from reidtools.datasets.images import load_image

THUMBNAIL_SIDE = 128
_TEMPLATES = Environment(loader=PackageLoader("reidtools.visualization"), autoescape=True)


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(**values)


def thumbnail(path: str | Path) -> str:
    """The image as a data address, in its own proportions."""
    image, stream = Image.fromarray(load_image(Path(path))), io.BytesIO()
    image.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    image.save(stream, "JPEG", quality=85)
    return _data_address("jpeg", stream)


def chart(figure: Figure) -> str:
    figure.savefig(stream := io.BytesIO(), format="png", dpi=100)
    return _data_address("png", stream)


def _data_address(kind: str, stream: io.BytesIO) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(stream.getvalue()).decode()}"
