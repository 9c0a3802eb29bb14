"""The CPU kernels of `uvkit.geometry.membrane`, which says what a problem holds."""

import numba
import numpy as np


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def halve(problem: np.ndarray) -> np.ndarray:
    layers, height, width = problem.shape
    coarse = np.empty((layers, (height + 1) // 2, (width + 1) // 2), np.float32)
    for k in range(layers):
        for y in range(coarse.shape[1]):
            upper, lower, row = problem[k, 2 * y], problem[k, min(2 * y + 1, height - 1)], coarse[k, y]
            row[-1] = (upper[-1] + lower[-1]) / 2
            for x in range(width // 2):
                row[x] = np.float32(0.25) * (upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1])
    for y in range(coarse.shape[1]):
        weights = coarse[0, y]
        for k in range(layers - 1, -1, -1):  # the weights last, and not `across`
            row = coarse[k, y]
            for x in range(len(row) if k != 1 else 0):
                row[x] *= np.float32(4) / (np.float32(1) + np.float32(3) * weights[x])
    return coarse


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def relax(problem: np.ndarray, coarse: np.ndarray, sweeps: int, overshoot: float) -> np.ndarray:
    """The field (C, H, W), from the `coarse` one.

    In a frame of zeros with an odd width, each colour is one run that vectorises. `flat` holds framed maps, and `pulls`
    their colours apart: how much a cell keeps of itself, its neighbours' say down and across, its source and its value.
    """
    _, height, width = problem.shape
    one, near, far, stride = np.float32(1), np.float32(0.75), np.float32(0.25), (width + 1) | 1
    count, half = (height + 2) * stride // 2 + 1, stride // 2
    flat, line = np.zeros((5, 2 * count), np.float32), np.empty(coarse.shape[2] + 2, np.float32)
    pulls, field = np.empty((5, 2, count), np.float32), np.empty((len(coarse), height, width), np.float32)
    for y in range(height):
        at, ends = (y + 1) * stride, np.float32((y == 0) + (y == height - 1))
        stays, verticals, horizontals, scales = flat[0, at:], flat[1, at:], flat[2, at:], flat[3, at:]
        weights, across = problem[0, y], problem[1, y]
        for x in range(width):
            free = one - weights[x]
            vertical, horizontal = np.float32(0.5) * free * (one - across[x]), np.float32(0.5) * free * across[x]
            sides = np.float32(x == 0) + np.float32(x == width - 1)
            stays[x] = -np.float32(overshoot) * free
            scales[x] = (one - stays[x]) / max(one - vertical * ends - horizontal * sides, np.float32(1e-9))
            verticals[x], horizontals[x] = vertical * scales[x], horizontal * scales[x]
    for k in range(3):
        _part(flat[k], pulls[k])
    inner = line[1:]
    for c in range(len(coarse)):
        for y in range(height):
            at, row = (y + 1) * stride, coarse[c, y // 2]
            other = coarse[c, min(max(y // 2 + 2 * (y & 1) - 1, 0), coarse.shape[1] - 1)]
            sources, cells, scales, values = flat[0, at:], flat[4, at:], flat[3, at:], problem[2 + c, y]
            for x in range(len(row)):
                inner[x] = near * row[x] + far * other[x]
            line[0], line[-1] = line[1], line[-2]
            cells[width - 1] = near * line[-2] + far * line[-3]
            for x in range(width // 2):
                cells[2 * x], cells[2 * x + 1] = near * inner[x] + far * line[x], near * inner[x] + far * inner[x + 1]
            for x in range(width):
                sources[x] = scales[x] * values[x]
        _part(flat[0], pulls[3])
        _part(flat[4], pulls[4])
        for step in range(2 * sweeps):
            turn = step & 1
            first, last = half + 1 - turn, count - half - 1
            own, others, source = pulls[4, turn, first:last], pulls[4, 1 - turn], pulls[3, turn, first:]
            up, down, left, right = others, others[stride:], others[half:], others[half + 1 :]
            stays, verticals, horizontals = pulls[0, turn, first:], pulls[1, turn, first:], pulls[2, turn, first:]
            for k in range(len(own)):
                pull = verticals[k] * (up[k] + down[k]) + horizontals[k] * (left[k] + right[k])
                own[k] = source[k] + stays[k] * own[k] + pull
        cells, evens, odds = flat[4], pulls[4, 0], pulls[4, 1]
        for k in range(count):
            cells[2 * k], cells[2 * k + 1] = evens[k], odds[k]
        for y in range(height):
            row, cells = field[c, y], flat[4, (y + 1) * stride :]
            for x in range(width):
                row[x] = cells[x]
    return field


@numba.njit(cache=True, nogil=True)
def _part(flat: np.ndarray, colours: np.ndarray) -> None:
    evens, odds = colours[0], colours[1]
    for k in range(len(evens)):
        evens[k], odds[k] = flat[2 * k], flat[2 * k + 1]
