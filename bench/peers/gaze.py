"""The peers' side of the cases in gaze.ts. Importing a library is not timed. Usage: WORK FILE SUMMARY"""

import json
import sys
import time
from pathlib import Path

import numpy as np

work, file, summary_path = sys.argv[1:]
seconds = 0


def timed(task):
    global seconds
    started = time.perf_counter()
    result = task()
    seconds += time.perf_counter() - started
    return result


def described(x):
    seen = x[np.abs(x) < 1e7]
    return {"seen": len(seen), "x": float(seen.mean())}


def maps():
    from scipy.ndimage import gaussian_filter

    def draw(rows, columns):
        counts = np.bincount((227 * rows + columns).ravel(), minlength=227 * 227).astype(np.float32).reshape(227, 227)
        smoothed = gaussian_filter(counts, 20, mode="constant")
        return (smoothed - smoothed.min()) / np.ptp(smoothed)

    window, participant, step = np.meshgrid(np.arange(20), np.arange(23), np.arange(3), indexing="ij")
    centres = []
    for image in range(720):
        rows, columns = (40 + (image * 31 + (window >> 2) * salt + participant**2 * (salt + 4)) % 140 for salt in (17, 53))
        rows, columns = rows + (step >> 1), columns + step
        centres += [gaze_map[113, 113] for gaze_map in timed(lambda: [*map(draw, rows, columns), draw(rows, columns)])]
    return {"maps": len(centres), "centre": float(np.mean(centres))}


if work == "maps":
    summary = maps()
elif work == "MNE":
    from mne.io import read_raw_eyelink

    summary = described(timed(lambda: read_raw_eyelink(file, verbose="error")).get_data("xpos_left")[0])
elif work == "pymovements":
    from pymovements.gaze import from_asc

    summary = described(timed(lambda: from_asc(file, events=True)).samples["pixel"].list.get(0).to_numpy())
else:
    from eyelinkio import read_edf

    summary = described(timed(lambda: read_edf(file))["samples"][0])
Path(summary_path).write_text(json.dumps(summary))
print(f"\n{seconds}")
