"""Catmull-Clark subdivision as a matrix, so that it applies to morph targets as well."""

import numpy as np
import scipy.sparse
from scipy.sparse import csr_array, diags_array

from uvkit.geometry.mesh import directed_edges


def _incidence(rows: np.ndarray, count: int) -> csr_array:
    index = np.repeat(np.arange(len(rows)), rows.shape[1])
    return csr_array((np.ones(rows.size), (index, rows.ravel())), shape=(len(rows), count))


def _mean(matrix: csr_array) -> csr_array:
    return diags_array(1 / np.maximum(matrix.sum(1), 1)) @ matrix


def catmull_clark(quads: np.ndarray, count: int) -> tuple[csr_array, np.ndarray]:
    """The matrix from `count` vertices to the finer mesh's, and its quads: four in a row for each quad.

    The finer mesh lists the old vertices first. A rim becomes a cubic B-spline.
    """
    edges, sides = np.unique(np.sort(directed_edges(quads), 1), axis=0, return_inverse=True)
    sides = sides.reshape(-1, 4)
    corners, ends, borders = _incidence(quads, count), _incidence(edges, count), _incidence(sides, len(edges))
    face_points, middles = corners / 4, ends / 2
    rim = (borders.sum(0) == 1).astype(float)
    edge_points = diags_array(0.5 + rim / 2) @ middles + diags_array(0.5 - rim / 2) @ _mean(borders.T) @ face_points

    valence, on_rim = ends.sum(0), (ends.T @ rim > 0).astype(float)
    inner = _mean(corners.T) @ face_points + 2 * _mean(ends.T) @ middles + diags_array(valence - 3)
    outer = (_mean(ends.T @ diags_array(rim)) @ middles + diags_array(on_rim)) / 2
    vertex_points = diags_array((1 - on_rim) / valence) @ inner + outer

    centres = np.broadcast_to(count + len(edges) + np.arange(len(quads))[:, None], quads.shape)
    finer = np.stack([quads, count + sides, centres, count + np.roll(sides, 1, 1)], -1).reshape(-1, 4)
    matrix = csr_array(scipy.sparse.vstack([vertex_points, edge_points, face_points]))
    matrix.eliminate_zeros()
    return matrix, finer
