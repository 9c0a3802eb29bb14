"""Plots."""

from collections.abc import Mapping

import numpy as np


def roc_plot(curves: Mapping[str, tuple[np.ndarray, np.ndarray]], title: str) -> np.ndarray:
    """An 8-bit picture of true against false accept rates, by name."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    canvas = FigureCanvasAgg(Figure(figsize=(6, 4.5), layout="tight"))
    axes = canvas.figure.add_subplot(xscale="log", xlim=(1e-3, 1), ylim=(0, 1), title=title)
    for name, (false, true) in curves.items():
        axes.plot(false, true, label=name)
    axes.set(xlabel="False accept rate", ylabel="True accept rate")
    axes.grid(which="both", alpha=0.3)
    axes.legend(loc="lower right")
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3]
