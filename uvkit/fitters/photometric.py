"""The UV-GAN paper's Eq. 5: the photo against a statistical texture model, with the landmarks and the priors."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor

from uvkit.errors import WeightsError
from uvkit.fitters.gauss_newton import State, Targets
from uvkit.fitters.outline import OutlineFitter
from uvkit.geometry import crops, window
from uvkit.geometry.device import as_arrays
from uvkit.geometry.sampling import sample
from uvkit.geometry.shading import shade
from uvkit.geometry.view import View
from uvkit.interfaces import Fitter, HeadModel, Renderer
from uvkit.io.texture_model import SHIPPED_TEXTURE_MODEL, read_texture_model
from uvkit.registry import FITTERS
from uvkit.structures import Landmarks, Photo

_CELLS = 72  # one vertex is sampled in each cell of this grid over the window
_BLUR_M = 0.001  # the model's mean is about this soft


@FITTERS.register_module(name="photometric")
class PhotometricFitter(OutlineFitter):
    """The outline fit, then the photo's colours matched to a linear texture model (UV-GAN's Eq. 5).

    The features are the logarithms of RGB. Neighbouring samples err together, so each counts only for `weight`.
    """

    each = Fitter.each  # the colour term is worked out face by face, on the CPU

    def __init__(
        self,
        head_model: HeadModel,
        renderer: Renderer,
        texture_model: str | Path = SHIPPED_TEXTURE_MODEL,
        weight: float = 0.1,
        steps: int = 3,
        **outline_fit: Any,
    ) -> None:
        super().__init__(head_model, renderer, **outline_fit)
        model, layout, regions = read_texture_model(texture_model), head_model.layout, head_model.regions
        if model.layout_id != layout.id:
            raise WeightsError(f"{texture_model}: is in UV layout {model.layout_id}, and the head model in {layout.id}")
        uv = torch.zeros(len(head_model.mean), 2)
        uv[layout.triangles] = window.window_uv(torch.from_numpy(layout.uv[layout.uv_triangles]))
        face = np.flatnonzero((regions["face"] > 0.5) & (regions["scalp"] < 0.1) & (regions["open_to_light"] > 0.5))
        self.ids = face[np.unique((uv[face] * _CELLS).floor().numpy(), axis=0, return_index=True)[1]]
        self.mean, basis, self.residual = (
            shade(maps, uv[self.ids][None, None])[:, :, 0].permute(2, 1, 0).double()
            for maps in (model.mean[None], model.basis, model.residual[None])
        )
        # Beside the faces' own variation: the colour of the light, which is all but free.
        self.texture_basis = torch.cat([basis, 3 * torch.eye(3).expand(len(self.ids), 3, 3)], 2)
        self.weight, self.steps = weight, steps

    def solve(
        self, photos: Sequence[Photo], landmarks: Landmarks, targets: Targets, one_person: bool
    ) -> tuple[State, Targets]:
        state, targets = super().solve(photos, landmarks, targets, one_person)
        views = self.close_ups(photos, state)
        bare = views.usable() * (1 if landmarks.masks is None else views.skin_and_hair(landmarks.masks)[0])
        faces = zip(views.from_photo, as_arrays(window.to_logs(views.pictures)), bare[:, 0].numpy(), strict=True)
        costs = [_ColourCost(self, View(views, i), *face) for i, face in enumerate(faces)]

        def term(state: State) -> tuple[Tensor, Tensor]:
            hessians, gradients = zip(*(cost(face) for cost, face in zip(costs, state, strict=True)), strict=True)
            return torch.stack(hessians), torch.stack(gradients)

        return self.solver.refine(state, targets, self.steps, one_person, term=term), targets


class _ColourCost:
    """The photometric term of one face, over the samples that show bare skin at the start."""

    def __init__(
        self, fitter: PhotometricFitter, view: View, from_photo: np.ndarray, logs: np.ndarray, bare: np.ndarray
    ) -> None:
        ids = fitter.ids
        seen = view.unhidden[ids] & (view.facing[ids] > 0.35) & (sample(bare, view.points[ids, :2], 0) > 0.7)
        self.solver, self.from_photo, self.ids = fitter.solver, from_photo, torch.from_numpy(ids[seen])[None]
        self.mean, self.basis = fitter.mean[seen, :, 0], fitter.texture_basis[seen]
        self.variance, self.weight = fitter.residual[seen, :, 0] ** 2, fitter.weight
        self.shape_basis = self.solver.tables.basis[self.ids].double()
        logs = cv2.GaussianBlur(logs, (0, 0), _BLUR_M * view.pixels_per_metre)
        self.maps = [logs, *(cv2.Sobel(logs, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))]

    def __call__(self, state: State) -> tuple[Tensor, Tensor]:
        count = self.ids.shape[1]
        if not count:
            unknowns = self.solver.split + state.identity.shape[1]
            return state.scale.new_zeros(unknowns, unknowns), state.scale.new_zeros(unknowns)
        origin = Targets.isotropic(self.ids, torch.zeros(1, count, 2), torch.ones(1, count))
        pixels, motion = (part[0] for part in self.solver.linearise(state, origin, self.shape_basis))
        at = crops.transform(self.from_photo, pixels.numpy())
        colours, *slopes = (torch.from_numpy(sample(part, at)).double() for part in self.maps)
        by_shape = torch.stack(slopes, 2) @ torch.from_numpy(self.from_photo[:, :2]) @ motion

        # The texture coefficients enter linearly, so they are solved for and eliminated at each step.
        miss, basis, weight = colours - self.mean, self.basis.flatten(0, 1), self.weight / self.variance
        for _ in range(2):
            weighted = (self.basis * weight[..., None]).flatten(0, 1).T
            system = weighted @ basis + torch.eye(basis.shape[1])
            left = miss - self.basis @ torch.linalg.solve(system, weighted @ miss.flatten())
            used, weight = weight, self.weight / (self.variance + left.square().mean(1, keepdim=True) / 4)
        shared, jacobian = weighted @ by_shape.flatten(0, 1), (by_shape * used[..., None]).flatten(0, 1).T
        hessian = jacobian @ by_shape.flatten(0, 1) - shared.T @ torch.linalg.solve(system, shared)
        return hessian, jacobian @ left.flatten()
