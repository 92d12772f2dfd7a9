"""The fingerprints of bench/gpu/fingerprints.ts."""

import numpy as np


def sampled(values, most):
    """Evenly spaced values, as the tests take them too."""
    flat = np.asarray(values, dtype=float).ravel()
    count = min(most, len(flat))
    return [float(f"{flat[index * len(flat) // count]:.6g}") for index in range(count)]


def sketch(tensor):
    """Its length, and its products with four fixed vectors of signs. Every element counts in each."""
    flat = tensor.detach().numpy().ravel()
    hashed = np.arange(len(flat), dtype=np.uint32) * np.uint32(2654435761)
    hashed = (hashed ^ (hashed >> 15)) * np.uint32(2246822519)
    sums = np.bincount(hashed >> 28, flat, 16)
    return sampled([np.linalg.norm(flat.astype(float)), *(sums @ (2.0 * (np.arange(16) >> bit & 1) - 1) for bit in range(4))], 5)
