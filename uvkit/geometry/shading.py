"""From fragments to pictures."""

from collections.abc import Sequence

import numba
import numpy as np
import torch
from torch import Tensor, nn

from uvkit.geometry.camera import project
from uvkit.geometry.device import as_maps, on_cpu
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


def _spread_on_cpu(values: Tensor, triangles: np.ndarray, fragments: Fragments) -> Tensor:
    meshes = values.expand(count := max(len(values), len(fragments)), -1, -1).numpy()
    return as_maps(*(interpolate(fragments[i % len(fragments)], triangles, meshes[i]) for i in range(count)))


@on_cpu(_spread_on_cpu)
def spread(values: Tensor, triangles: np.ndarray, fragments: Fragments) -> Tensor:
    """Vertex values (B, V, C) as maps (B, C, H, W). Either they or the fragments may be a batch of one."""
    rows = values.mT.expand(max(len(values), len(fragments)), -1, -1).contiguous()
    corners = torch.tensor(triangles, dtype=torch.long).to(values.device).T
    face, shares = fragments.face.flatten(1)[:, None].long(), fragments.barycentric.flatten(1, 2)[:, None]
    out = rows.new_zeros(*rows.shape[:2], face.shape[2])
    for ids, share in zip(corners, shares.unbind(3), strict=True):
        out.addcmul_(rows.gather(2, ids[face].expand_as(out)), share)
    return out.unflatten(2, fragments.face.shape[1:])


def _draw_on_cpu(
    points: Tensor, renderer: Renderer, triangles: np.ndarray, size: Sequence[int], closed: bool
) -> Fragments:
    fronts = (without_backs(mesh, triangles) if closed else triangles for mesh in points.numpy())
    return Fragments.cat([renderer.rasterise(points[i : i + 1], f, size) for i, f in enumerate(fronts)]).to("cpu")


@on_cpu(_draw_on_cpu)
def draw(points: Tensor, renderer: Renderer, triangles: np.ndarray, size: Sequence[int], closed: bool) -> Fragments:
    """Fragments on the points' device. A `closed` mesh may be drawn without the triangles that face away."""
    return renderer.rasterise(points, triangles, size).to(points.device)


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
    fragments = draw(points, renderer, mesh.layout.triangles, size, closed=not two_sided)
    return sample_texture(fragments, mesh.layout, mesh.texture), fragments.face.numpy(force=True)[0] >= 0
