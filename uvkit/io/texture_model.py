"""The file of the statistical texture model."""

from pathlib import Path

from uvkit.io.weights import SHIPPED, read_tensors, write_tensors
from uvkit.structures import TextureModel

SHIPPED_TEXTURE_MODEL = SHIPPED / "texture_model.safetensors"
_KIND = "texture model"


def write_texture_model(path: Path, model: TextureModel, maps: int) -> None:
    tensors = {name: getattr(model, name).half() for name in ("mean", "basis", "residual", "eyes")}
    write_tensors(path, _KIND, tensors, {"layout_id": model.layout_id, "maps": maps})


def read_texture_model(path: str | Path = SHIPPED_TEXTURE_MODEL) -> TextureModel:
    tensors, metadata = read_tensors(Path(path), _KIND)
    return TextureModel(**{name: value.float() for name, value in tensors.items()}, layout_id=metadata["layout_id"])
