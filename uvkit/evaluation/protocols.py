"""The arithmetic of recognition's protocols, on plain scores. A pair is accepted if its score reaches the threshold."""

import math

import numpy as np


def roc(scores: np.ndarray, same: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each distinct threshold from the highest down, with the numbers of false and of true accepts there."""
    values, rank = np.unique(-scores, return_inverse=True)
    false, true = (np.r_[0, np.bincount(rank, kind, len(values)).cumsum()] for kind in (~same, same))
    return np.r_[np.inf, -(values[1:] + values[:-1]) / 2, -values[-1]], false, true


def fold_accuracies(scores: np.ndarray, same: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Each fold's accuracy, at the threshold that is best on the other folds."""
    accuracies = []
    for fold in np.unique(folds):
        held = folds == fold
        thresholds, false, true = roc(scores[~held], same[~held])
        accuracies.append(np.mean((scores[held] >= thresholds[np.argmax(true - false)]) == same[held]))
    return np.array(accuracies)


def threshold_at(impostor_scores: np.ndarray, false_accept_rate: float) -> float:
    """The lowest threshold that accepts no more than that share of the impostors."""
    refused = np.sort(impostor_scores)[-1 - math.floor(false_accept_rate * len(impostor_scores))]
    return float(np.nextafter(refused, np.inf))
