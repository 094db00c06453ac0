"""The largest difference over the coordinates. The manifest's signature gives the device types."""


def chebyshev(largest: float, a: float, b: float) -> float:
    return max(largest, abs(a - b))
