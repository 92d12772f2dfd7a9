"""Writes numpy-arrays.npz: one 3 x 4 map in each layout that NumPy saves, and arrays that are not maps."""

from pathlib import Path

import numpy as np

values = np.arange(12).reshape(3, 4)
dtypes = ["u1", "i1"] + [order + code for order in "<>" for code in ["u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]]
arrays = {f"map {dtype}": values.astype(dtype) for dtype in dtypes}
for shape in [(3, 4), (1, 3, 4), (1, 1, 3, 4), (3, 4, 1), (1, 3, 4, 1)]:
    arrays[f"map C {shape}"] = values.reshape(shape).astype("f4")
    arrays[f"map Fortran {shape}"] = np.asfortranarray(values.reshape(shape).astype("f8"))
arrays["bool"] = values > 5
arrays["object"] = values.astype(object)
arrays["complex"] = values.astype("c8")
arrays["structured"] = np.zeros((3, 4), dtype=[("x", "f4")])
arrays["channels"] = np.zeros((3, 4, 3), "f4")
arrays["vector"] = values.ravel()
arrays["empty"] = np.zeros((0, 4), "f4")
np.savez_compressed(Path(__file__).with_suffix(".npz"), **arrays)
