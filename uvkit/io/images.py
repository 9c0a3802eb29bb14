"""Photos in, pictures out."""

import io
import math
import os
import struct
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from isal import isal_zlib
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from uvkit.errors import InputError
from uvkit.geometry.crops import PADDING
from uvkit.structures import Photo

MAX_PIXELS = 250_000_000
SUFFIXES = frozenset(
    {".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jpe", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
)
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF", "BMP", "GIF", "PPM")  # none of them starts a program
# A HEIF file may name its primaries by an ITU-T H.273 number in place of a profile: 9 is BT.2020, 12 Display P3.
_TO_SRGB = {
    9: ((1.6605, -0.5876, -0.0729), (-0.1246, 1.1329, -0.0083), (-0.0181, -0.1006, 1.1187)),
    12: ((1.2249, -0.2249, 0), (-0.0421, 1.0421, 0), (-0.0197, -0.0786, 1.0983)),
}
_PNG_UP_FILTER = 2
_FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)

PhotoSource = str | os.PathLike[str] | np.ndarray | Image.Image | Photo

pillow_heif.register_heif_opener()
# Pillow refuses pictures of twice this many pixels, from their header. Its default would refuse 200-megapixel phones.
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS // 2)


def read_photo(source: PhotoSource) -> Photo:
    """An upright 8-bit sRGB photo from a file, a PIL image, or an RGB, RGBA or grey array."""
    if isinstance(source, Photo):
        return source
    if isinstance(source, np.ndarray):
        source = _array_image(source)
    return _open(source, "picture" if isinstance(source, Image.Image) else os.fspath(source))


def read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from error


def decode_photo(data: bytes, name: str) -> Photo:
    """The same from a file's content."""
    return _open(io.BytesIO(data), name)


def _open(source: str | os.PathLike[str] | io.BytesIO | Image.Image, name: str) -> Photo:
    try:
        if isinstance(source, Image.Image):
            return _decode(source, name)
        with Image.open(source, formats=_FORMATS) as image:
            return _decode(image, name)
    except Image.DecompressionBombError as error:
        raise InputError(f"{name}: is past the limit of {MAX_PIXELS // 10**6} megapixels; scale it down") from error
    except UnidentifiedImageError as error:
        size = source.getbuffer().nbytes if isinstance(source, io.BytesIO) else Path(name).stat().st_size
        cause = "is not an image, or its header is damaged" if size else "the file is empty"
        raise InputError(f"{name}: {cause}") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        if getattr(error, "strerror", None):
            raise InputError(f"{name}: cannot be read ({error.strerror})") from error  # type: ignore[union-attr]
        raise InputError(f"{name}: the image is truncated or damaged ({' '.join(str(error).split())})") from error


def _array_image(array: np.ndarray) -> Image.Image:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if not array.size or not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4))):
        raise InputError(f"picture: an array must have shape (H, W), (H, W, 3) or (H, W, 4), not {array.shape}")
    return Image.fromarray(_eight_bits(array, "picture"))


def _eight_bits(array: np.ndarray, name: str) -> np.ndarray:
    if array.dtype == np.uint8:
        return array
    if array.dtype == bool:
        return array * np.uint8(255)
    if array.dtype.kind == "u" and array.dtype.itemsize == 2:
        return ((array.astype(np.uint32) + 128) // 257).astype(np.uint8)
    if array.dtype.kind == "f" and array.min() >= 0 and array.max() <= 1:
        return to_uint8(array)
    raise InputError(f"{name}: pixels of type {array.dtype} have no known range; use uint8, uint16 or floats in [0, 1]")


def _decode(image: Image.Image, name: str) -> Photo:
    if image.width * image.height > MAX_PIXELS:
        raise Image.DecompressionBombError
    focal_mm = image.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.FocalLengthIn35mmFilm)
    focal_px = None
    if isinstance(focal_mm, int) and focal_mm > 0:
        focal_px = focal_mm / _FULL_FRAME_DIAGONAL_MM * math.hypot(*image.size)
    profile, primaries = image.info.get("icc_profile"), image.info.get("nclx_profile", {}).get("color_primaries")
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        image = Image.fromarray(_eight_bits(np.asarray(image), name))
    alpha = None
    if image.has_transparency_data:
        image = image.convert("LA" if image.mode in ("L", "LA") else "RGBA")
        alpha = image.getchannel("A")
    image = _to_srgb(image, profile)
    if not profile and primaries in _TO_SRGB:
        image = _change_primaries(image, _TO_SRGB[primaries])
    if alpha is None or alpha.getextrema()[0] == 255:
        return Photo(np.asarray(image), name, focal_px)
    flat = Image.composite(image, Image.new("RGB", image.size, (PADDING,) * 3), alpha)
    return Photo(np.asarray(flat), name, focal_px, usable=np.asarray(alpha) >= 240)


def _to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    mode = {"1": "L", "L": "L", "LA": "L", "CMYK": "CMYK"}.get(image.mode, "RGB")
    image = image if image.mode == mode else image.convert(mode)
    if profile:
        try:
            source, srgb = ImageCms.ImageCmsProfile(io.BytesIO(profile)), ImageCms.createProfile("sRGB")
            return ImageCms.buildTransform(source, srgb, mode, "RGB", ImageCms.Intent.RELATIVE_COLORIMETRIC).apply(
                image
            )
        except (OSError, ImageCms.PyCMSError):
            pass  # Viewers too ignore a profile that is broken, or left over from another colour mode.
    return image if mode == "RGB" else image.convert("RGB")


def _change_primaries(image: Image.Image, matrix: tuple) -> Image.Image:
    levels = np.linspace(0, 1, 256)
    linear = 65535 * np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    converted: np.ndarray = cv2.transform(
        cv2.LUT(np.asarray(image), linear.round().astype(np.uint16)), np.array(matrix)
    )
    return Image.fromarray(to_uint8(np.interp(np.arange(65536), linear, levels))[converted])


def to_uint8(values: np.ndarray) -> np.ndarray:
    """Floats in [0, 1] as 8-bit values."""
    flat = np.ascontiguousarray(values, np.float32).reshape(-1, values.shape[-1] if values.ndim < 3 else values[0].size)
    return cv2.addWeighted(flat, 255, flat, 0, 0, dtype=cv2.CV_8U).reshape(values.shape)


def encode_png(pixels: np.ndarray) -> bytes:
    """An 8-bit RGB or grey picture as a PNG file. ISA-L deflates five times as fast as OpenCV's and Pillow's zlib."""
    rows = pixels.reshape(len(pixels), -1)
    filtered = np.empty((len(rows), rows.shape[1] + 1), np.uint8)
    filtered[:, 0], filtered[0, 1:] = _PNG_UP_FILTER, rows[0]
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
    header = struct.pack(">IIBB3x", *pixels.shape[1::-1], 8, 0 if pixels.ndim == 2 else 2)
    chunks = (b"IHDR" + header, b"IDAT" + isal_zlib.compress(filtered.data, 1), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", isal_zlib.crc32(chunk)) for chunk in chunks
    )


def list_files(folder: Path, suffixes: frozenset[str]) -> list[Path]:
    """The files in a folder and below it, by name, through links too. Hidden files and folders are left out."""
    found, visited = list[Path](), set[str]()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if name[0] != ".")
        found += [Path(parent, name) for name in names if name[0] != "." and Path(name).suffix.lower() in suffixes]
    return sorted(found)


def list_images(folder: Path) -> list[Path]:
    return list_files(folder, SUFFIXES)
