"""The thesis's feature steps, one at a time as it describes them, sharing no code with the product."""

import numpy as np


def grey(frame):
    return frame if frame.ndim == 2 else np.rint(frame @ [0.299, 0.587, 0.114]).astype(np.uint8)


def equalised(picture):
    cumulative = np.cumsum(np.bincount(picture.ravel(), minlength=256))
    darkest = cumulative[picture.min()]
    return np.rint((cumulative[picture] - darkest) * 255 / (picture.size - darkest))


def sixteen_square(picture):
    height, width = picture.shape
    return np.rint(picture.reshape(16, height // 16, 16, width // 16).mean((1, 3)))


def coefficient(picture, down, across):
    places = np.arange(16) + 0.5
    waves = np.outer(np.cos(np.pi * down * places / 16), np.cos(np.pi * across * places / 16))
    return (picture * waves).sum() * np.sqrt((2 if down else 1) * (2 if across else 1)) / 16


def lowest_coefficients(picture):
    triangle = sorted(((u, v) for u in range(5) for v in range(5 - u)), key=lambda uv: (sum(uv), uv[0]))
    return [coefficient(picture, u, v) for u, v in triangle][1:]


def cubic_spline(values, places):
    """With not-a-knot ends, solved for its second derivatives."""
    count = len(values)
    system, sides = np.zeros((count, count)), np.zeros(values.shape)
    for row in range(1, count - 1):
        system[row, row - 1 : row + 2] = 1, 4, 1
        sides[row] = 6 * (values[row - 1] - 2 * values[row] + values[row + 1])
    system[0, :3] = system[-1, -3:] = 1, -2, 1
    bends, result = np.linalg.solve(system, sides), []
    for place in places:
        left = min(int(place), count - 2)
        after, before = place - left, left + 1 - place
        curve = ((before**3 - before) * bends[left] + (after**3 - after) * bends[left + 1]) / 6
        result.append(before * values[left] + after * values[left + 1] + curve)
    return np.array(result)


def deltas(values):
    last = len(values) - 1
    return np.array(
        [
            sum(n * (values[min(t + n, last)] - values[max(t - n, 0)]) for n in (1, 2)) / (2 * (1 + 4))
            for t in range(last + 1)
        ]
    )


def literal_features(frames, fps):
    static = np.array([lowest_coefficients(sixteen_square(equalised(grey(frame)))) for frame in frames])
    static = (static - static.mean(0)) / static.std(0)
    static = cubic_spline(
        static, [min(n * fps / 100, len(frames) - 1) for n in range(round(len(frames) * 100 / fps))]
    )
    return np.hstack([static, deltas(static), deltas(deltas(static))])
