import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms

from uvkit.errors import InputError
from uvkit.io.images import list_images, read_photo

# What a camera stores so that each EXIF orientation shows the picture upright.
STORED = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


@pytest.fixture(scope="module")
def clean(astronaut):
    return np.ascontiguousarray(astronaut[:288, 96:352])


def saved(path, clean, mode="RGB", orientation=1, **options):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    image = Image.fromarray(STORED[orientation](clean))
    (image.quantize(256) if mode == "P" else image.convert(mode)).save(path, exif=exif.tobytes(), **options)
    return path


VARIANTS = [
    *((f"turned.{suffix}", {"orientation": n}) for n in range(2, 9) for suffix in ("jpg", "tif")),
    *((f"turned.{suffix}", {"orientation": 6}) for suffix in ("png", "webp", "heic", "avif")),
    ("alpha.png", {"mode": "RGBA"}),
    ("palette.png", {"mode": "P"}),
    ("cmyk.jpg", {"mode": "CMYK"}),
    ("cmyk.tif", {"mode": "CMYK"}),
    ("progressive.jpg", {"progressive": True}),
    ("plain.bmp", {}),
    ("really a png.jpg", {"format": "PNG"}),
    ("really a heic.jpeg", {"format": "HEIF"}),
    ("no extension", {"format": "JPEG"}),
    ("фото 顔 é.JPG", {}),
]


@pytest.mark.parametrize(("name", "options"), VARIANTS, ids=str)
def test_a_file_as_people_save_it_gives_the_same_picture_and_fit(tmp_path, clean, reconstructor, name, options):
    quality = {} if name.endswith("tif") else {"quality": 95}
    photo = read_photo(saved(tmp_path / name, clean, **quality, **options))
    assert np.abs(photo.pixels.astype(int) - clean).mean() < 3
    assert photo.usable is None
    ours, truth = (reconstructor.pipeline.find_faces(picture)[0].points for picture in (photo, read_photo(clean)))
    assert (ours - truth).norm(dim=2).median() < 0.5


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("channels", [0, slice(None)])
def test_sixteen_bits_are_scaled_not_clipped(tmp_path, clean, suffix, channels):
    cv2.imwrite(tmp_path / f"deep.{suffix}", clean[..., ::-1][..., channels].astype(np.uint16) * 257)
    pixels = read_photo(tmp_path / f"deep.{suffix}").pixels
    np.testing.assert_array_equal(pixels[..., ::-1][..., channels], clean[..., ::-1][..., channels])


@pytest.mark.parametrize("mode", ["L", "LA"])
def test_a_grey_photo_gives_the_same_fit_and_a_grey_texture(tmp_path, clean, reconstructor, mode):
    grey, colour = reconstructor([saved(tmp_path / "grey.png", clean, mode), clean])
    eye_span = (colour.fit.landmarks_68[0, 45] - colour.fit.landmarks_68[0, 36]).norm()
    assert (grey.fit.landmarks_68 - colour.fit.landmarks_68).norm(dim=2).mean() < 0.015 * eye_span
    assert np.ptp(grey.texture, axis=2).max() <= 1


def display_p3_profile():
    """An sRGB profile with Display P3's primaries, adapted to D50."""
    data = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    primaries = {
        b"rXYZ": (0.5151, 0.2412, -0.0011),
        b"gXYZ": (0.292, 0.6922, 0.0419),
        b"bXYZ": (0.1571, 0.0666, 0.7841),
    }
    for tag, xyz in primaries.items():
        (offset,) = struct.unpack_from(">I", data, data.index(tag) + 4)
        struct.pack_into(">3i", data, offset + 8, *(round(value * 65536) for value in xyz))
    return bytes(data)


def in_display_p3(srgb):
    linear = np.where(srgb <= 10.31, srgb / 255 / 12.92, ((srgb / 255 + 0.055) / 1.055) ** 2.4)
    linear = linear @ np.array([[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]]).T
    return np.uint8(255 * np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055) + 0.5)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((f"wide.{suffix}", {"icc_profile": display_p3_profile()}) for suffix in ("png", "jpg", "tif", "heic")),
        ("alpha.png", {"icc_profile": display_p3_profile(), "mode": "RGBA"}),
        ("nclx.heic", {"color_primaries": 12, "transfer_characteristics": 13}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_wide_gamut_comes_out_in_srgb(tmp_path, name, options):
    truth = np.full((64, 64, 3), (220, 90, 60), np.uint8)
    assert np.abs(in_display_p3(truth).astype(int) - truth).max() > 10
    pixels = read_photo(saved(tmp_path / name, in_display_p3(truth), **options)).pixels
    assert np.abs(pixels.astype(int) - truth).max() <= 3


def test_what_is_transparent_is_unusable_and_its_hidden_colour_is_ignored(clean):
    rgba = np.dstack([clean, np.full(clean.shape[:2], 255, np.uint8)])
    rgba[:50, :, 3] = 0
    photo = read_photo(rgba)
    assert not photo.usable[:50].any()
    assert photo.usable[50:].all()
    assert np.ptp(photo.pixels[:50]) == 0


def test_the_focal_length_comes_from_exif(tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = 50
    Image.new("RGB", (360, 240)).save(tmp_path / "lens.jpg", exif=exif)
    assert read_photo(tmp_path / "lens.jpg").focal_px == pytest.approx(500)


def test_arrays_of_each_range_agree(clean):
    for source in (clean / 255, clean.astype(np.uint16) * 257, Image.fromarray(clean)):
        np.testing.assert_array_equal(read_photo(source).pixels, clean)


@pytest.mark.parametrize("array", [np.zeros((3, 8, 8)), np.zeros((0, 0, 3)), np.full((8, 8, 3), 200.0), np.zeros(8)])
def test_an_ambiguous_array_is_refused(array):
    with pytest.raises(InputError):
        read_photo(array)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
def test_a_file_cut_anywhere_is_refused_by_name(tmp_path, clean, kind):
    Image.fromarray(clean).save(buffer := io.BytesIO(), kind)
    for share in (0, 0.0005, 0.01, *np.random.default_rng(0).uniform(0, 0.95, 6)):
        (tmp_path / "cut").write_bytes(buffer.getvalue()[: int(share * buffer.tell())])
        with pytest.raises(InputError, match=r"cut: .*(empty|damaged)"):
            read_photo(tmp_path / "cut")


@pytest.mark.parametrize(("height", "cause"), [(10_100, "damaged"), (13_000, "250 megapixels")])
def test_the_pixel_limit_is_judged_from_the_header(tmp_path, height, cause):
    Image.new("RGB", (1, 1)).save(buffer := io.BytesIO(), "PNG")
    data = bytearray(buffer.getvalue())
    struct.pack_into(">II", data, 16, 20_000, height)
    struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    (tmp_path / "huge.png").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        read_photo(tmp_path / "huge.png")


def test_a_folder_lists_its_images_and_no_hidden_ones(tmp_path):
    for name in ("b.JPG", "a/c.heic", "._b.JPG", ".cache/d.png", "notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert list_images(tmp_path) == [tmp_path / "a/c.heic", tmp_path / "b.JPG"]
