"""Pictures, alone or inside documents, scaled and encoded so that they can be sent to a model."""

import base64
import io
import logging
import math
import warnings

from PIL import Image as Pillow
from PIL import ImageOps, UnidentifiedImageError

from errands.files.documents import limits
from errands.files.documents.builder import DocumentBuilder
from errands.files.documents.model import Image, InputFile
from errands.files.errors import UnreadableError, UnsupportedError, damaged

# Pillow knows many more, some of them by running other programs.
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "AVIF", "ICO")
_TALL = 2.5  # Scaled whole, a picture taller than this many widths could not be read.
_STRIP = 1.4
_MOST_STRIPS = 8

logging.getLogger("PIL").addHandler(logging.NullHandler())  # Or it prints its own account of a damaged file.


def read(source: InputFile, builder: DocumentBuilder) -> None:
    """Add an image file to the document, with a line that gives its format and size."""
    builder.write(f"[{_load(source.data, source.name.rpartition('/')[2], builder)}]")


def embed(data: bytes, label: str, builder: DocumentBuilder) -> None:
    """Add a picture that is inside a document. If it is unreadable, a note says so and reading goes on."""
    if builder.checking:
        return
    if not builder.image_room:
        builder.omit_image(label)
        return
    try:
        _load(data, label, builder)
    except UnreadableError as error:
        builder.note(f"{label} is not shown: it {str(error).partition(';')[0]}.")


def embed_base64(encoded: str, label: str, builder: DocumentBuilder) -> None:
    """As `embed`, for a picture in Base64."""
    try:
        embed(base64.b64decode(encoded + "=="), label, builder)
    except ValueError:
        builder.note(f"{label} is not shown: its data is damaged.")


def show(picture: Pillow.Image, label: str, builder: DocumentBuilder) -> None:
    """Scale a picture to fit, in strips if it is as tall as a whole web page."""
    width, height = picture.size
    tall = height > max(_TALL * width, limits.IMAGE_SIDE)
    strips = min(math.ceil(height / max(_STRIP * width, limits.IMAGE_SIDE)), _MOST_STRIPS) if tall else 1
    if strips == 1:
        builder.show(_encoded(picture, label))
        return
    for n in range(strips):
        box = (0, n * height // strips, width, (n + 1) * height // strips)
        builder.show(_encoded(picture.crop(box), f"{label}, part {n + 1} of {strips}"))


def _load(data: bytes, label: str, builder: DocumentBuilder) -> str:
    """Show a picture, and describe it."""
    try:
        with warnings.catch_warnings(action="ignore"), Pillow.open(io.BytesIO(data), formats=_known()) as picture:
            frames = getattr(picture, "n_frames", 1)
            about = f"{picture.format} image, {picture.width} x {picture.height} pixels"
            pages = min(frames, limits.RENDERED_PAGES) if picture.format == "TIFF" else 1
            for page in range(pages):
                picture.seek(page)
                _count_pixels(picture, builder)
                ImageOps.exif_transpose(picture, in_place=True)
                show(picture, label if pages == 1 else f"{label}, page {page + 1}", builder)
    except Pillow.DecompressionBombError as error:
        raise _too_many_pixels() from error
    except UnidentifiedImageError as error:
        raise UnreadableError("is damaged, or in a format such as EMF or SVG; save it as PNG") from error
    except (OSError, SyntaxError, ValueError, EOFError, TypeError, RuntimeError, LookupError) as error:
        raise damaged("its pixels cannot be decoded") from error
    if frames > pages:
        builder.note(f"{label} has {frames:,} frames; the last {frames - pages:,} are not shown.")
    return about


def _known() -> list[str]:
    Pillow.init()
    return [name for name in _FORMATS if name in Pillow.OPEN]


def _count_pixels(picture: Pillow.Image, builder: DocumentBuilder) -> None:
    if picture.width * picture.height > limits.PIXELS:
        raise _too_many_pixels()
    if picture.height <= _TALL * picture.width:
        picture.draft(None, (limits.IMAGE_SIDE, limits.IMAGE_SIDE))  # A JPEG can be decoded at a smaller size.
    builder.pixels += picture.width * picture.height
    if builder.pixels > limits.PIXELS_IN_ALL:
        raise UnsupportedError(
            f"is past the {limits.PIXELS_IN_ALL // 10**6} megapixels allowed in one file; send it alone"
        )


def _too_many_pixels() -> UnreadableError:
    return UnreadableError(f"has more than the limit of {limits.PIXELS // 10**6} megapixels; scale it down")


def _encoded(picture: Pillow.Image, label: str) -> Image:
    photo = picture.format == "JPEG"
    if picture.mode.startswith("I;16"):
        picture = picture.convert("I").point(lambda value: value / 256).convert("L")
    mode = "RGBA" if picture.has_transparency_data else "L" if picture.mode in ("1", "L") else "RGB"
    if picture.mode != mode:
        picture = picture.convert(mode)
    if max(picture.size) > limits.IMAGE_SIDE:
        scale = limits.IMAGE_SIDE / max(picture.size)
        size = max(round(picture.width * scale), 1), max(round(picture.height * scale), 1)
        picture = picture.resize(size, Pillow.Resampling.LANCZOS, reducing_gap=3)
    if picture.mode == "RGBA":  # Providers differ on what lies behind a transparent picture.
        picture = Pillow.alpha_composite(Pillow.new("RGBA", picture.size, "white"), picture).convert("RGB")
    if not photo and len(data := _saved(picture, "PNG", compress_level=3)) <= limits.IMAGE_BYTES:
        return Image(label, "image/png", data)
    if len(data := _saved(picture, "JPEG", quality=85)) > limits.IMAGE_BYTES:
        data = _saved(picture, "JPEG", quality=40)
    return Image(label, "image/jpeg", data)


def _saved(picture: Pillow.Image, kind: str, **options: int) -> bytes:
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()
