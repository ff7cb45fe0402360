"""A body's outline: the strength of edges by orientation, pooled on a grid."""

import cv2
import numpy as np

POSE_SIZE = (48, 64)  # width, height
_CELL_PX = 8
_ORIENTATIONS = 6
_FAINT = 5.0  # in Sobel's units; it keeps a blank picture's noise from being amplified

# An edge has no sign, so orientations are doubled angles.
_DOUBLED = np.arange(_ORIENTATIONS) * 2 * np.pi / _ORIENTATIONS
_DIRECTIONS = np.column_stack([np.cos(_DOUBLED), 2 * np.sin(_DOUBLED)]).astype(np.float32)
_MIRRORED_ROWS = np.pad(np.arange(POSE_SIZE[1]), 1, "reflect")
_ACROSS, _DOWN = (
    np.eye(side // _CELL_PX, dtype=np.float32).repeat(_CELL_PX, axis=1) / _CELL_PX
    for side in POSE_SIZE
)


def pose_features(pictures: np.ndarray) -> np.ndarray:
    """(steps, height, width) -> (steps, orientations x rows x columns)."""
    steps, height, width = pictures.shape
    # One tall picture, in which each step's own edge is mirrored.
    tall = pictures.take(_MIRRORED_ROWS, axis=1).reshape(-1, width)
    across, down = (
        cv2.Sobel(tall, -1, *order).reshape(steps, -1)[:, width:-width]
        for order in ((1, 0), (0, 1))
    )
    xx, yy = across * across, down * down
    strength = np.sqrt(xx + yy + 1e-6)
    # An orientation gets each edge's strength times its squared cosine, where that is positive.
    doubled = np.concatenate([xx - yy, across * down], axis=1).reshape(steps, 2, -1)
    doubled /= (strength * np.sqrt(strength))[:, None]
    edges = (_DIRECTIONS @ doubled).reshape(-1, width)
    np.square(cv2.threshold(edges, 0, 0, cv2.THRESH_TOZERO, edges)[1], out=edges)
    pooled = (_DOWN @ edges.reshape(steps, -1, height, width)).reshape(steps, -1, width) @ _ACROSS.T
    pooled = pooled.reshape(steps, -1)
    return np.sqrt(pooled / (pooled.sum(axis=1, keepdims=True) / pooled.shape[1] + _FAINT))
