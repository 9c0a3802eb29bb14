"""From fragments to pictures."""

from collections.abc import Sequence

import numba
import numpy as np
import torch
from torch import Tensor, nn

from uvkit.geometry.camera import project
from uvkit.geometry.mesh import without_backs
from uvkit.geometry.sampling import sample
from uvkit.interfaces import Renderer
from uvkit.structures import Camera, Fragments, TexturedMesh, UVLayout


@numba.njit(cache=True, nogil=True)
def _interpolate(
    face: np.ndarray, barycentric: np.ndarray, triangles: np.ndarray, values: np.ndarray, out: np.ndarray
) -> None:
    for y in range(face.shape[0]):
        for x in range(face.shape[1]):
            f = face[y, x]
            if f >= 0:
                a, b, c = triangles[f, 0], triangles[f, 1], triangles[f, 2]
                u, v, w = barycentric[y, x, 0], barycentric[y, x, 1], barycentric[y, x, 2]
                for k in range(values.shape[1]):
                    out[y, x, k] = u * values[a, k] + v * values[b, k] + w * values[c, k]


def interpolate(fragments: Fragments, triangles: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Vertex values (V, C) at each pixel (H, W, C) of a batch of one; 0 where there is no triangle."""
    face = fragments.face.numpy(force=True)[0]
    out = np.zeros((*face.shape, values.shape[1]), np.float32)
    triangles, values = np.ascontiguousarray(triangles, np.int32), np.ascontiguousarray(values, np.float32)
    _interpolate(face, fragments.barycentric.numpy(force=True)[0], triangles, values, out)
    return out


def uv_to_texels(uv: np.ndarray, size: int) -> np.ndarray:
    """UV coordinates (..., 2) as column and row of a texture, with texel centres on integers."""
    return np.stack([uv[..., 0], 1 - uv[..., 1]], -1) * size - 0.5


def sample_texture(fragments: Fragments, layout: UVLayout, texture: np.ndarray) -> np.ndarray:
    """The texture (S, S, C), sampled bilinearly at each pixel of a batch of one."""
    texels = interpolate(fragments, layout.uv_triangles, uv_to_texels(layout.uv, len(texture)))
    return sample(texture, texels)


def texture_grid(fragments: Fragments, layout: UVLayout) -> Tensor:
    """The UV (B, H, W, 2) that each pixel shows, on the fragments' device; 0 where there is no triangle."""
    corners = torch.from_numpy(layout.uv[layout.uv_triangles]).to(fragments.barycentric)
    return (corners[fragments.face.long()] * fragments.barycentric[..., None]).sum(-2)


def shade(textures: Tensor, uv: Tensor) -> Tensor:
    """Pictures (B, C, H, W) of textures (B, C, h, w) at a `texture_grid`, differentiable in the textures."""
    grid = ((2 * uv - 1) * uv.new_tensor([1, -1])).expand(len(textures), -1, -1, -1)
    return nn.functional.grid_sample(textures, grid.to(textures), padding_mode="border", align_corners=False)


def render(
    renderer: Renderer, mesh: TexturedMesh, camera: Camera, size: Sequence[int], two_sided: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """The unlit mesh through one camera: 8-bit RGB (H, W, 3), and where it covers the picture (H, W)."""
    points = project(torch.from_numpy(mesh.vertices)[None].to(camera.K), camera)
    triangles = mesh.layout.triangles if two_sided else without_backs(points[0].numpy(), mesh.layout.triangles)
    fragments = renderer.rasterise(points, triangles, size)
    return sample_texture(fragments, mesh.layout, mesh.texture), fragments.face.numpy(force=True)[0] >= 0
