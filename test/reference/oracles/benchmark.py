"""Scores the maps of test/helpers/benchmark-maps.ts with pysaliency, at the images' resolution.

Usage: CASE_DIRECTORY SIGMA_PIXELS [--leave-one-out]. Prints the means over images as JSON.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pysaliency
from PIL import Image
from pysaliency import metrics
from pysaliency.roc import general_rocs_per_positive
from pysaliency.saliency_map_models import FullShuffledNonfixationProvider

EPSILON = 2.2204e-16
LEAVE_ONE_OUT_UNIFORM_WEIGHT = 0.01

directory, sigma = Path(sys.argv[1]), float(sys.argv[2])
table = pd.read_csv(directory / "fixations.csv")
table["n"], names = pd.factorize(table.image)
stimuli = pysaliency.Stimuli([np.array(Image.open(directory / "images" / name).convert("L")) for name in names])
((height, width),) = set(stimuli.sizes)
table = table[(table.x >= 0) & (table.x < width) & (table.y >= 0) & (table.y < height)]


def create_fixations(rows):
    return pysaliency.Fixations.create_without_history(rows.x.to_numpy(), rows.y.to_numpy(), rows.n.to_numpy())


def compute_gaze_map(rows):
    first = stimuli[:1]
    return pysaliency.FixationMap(first, create_fixations(rows.assign(n=0)), kernel_size=sigma).saliency_map(first[0])


def compute_scores(prediction, rows, gaze_map, negatives, baseline):
    xs, ys = rows.x.to_numpy().astype(int), rows.y.to_numpy().astype(int)
    positives = prediction[ys, xs]
    log_density, log_baseline = (
        np.log2(EPSILON + metrics.convert_saliency_map_to_density(values)[ys, xs]) for values in (prediction, baseline)
    )
    return {
        "cc": metrics.CC(prediction, gaze_map),
        "nss": metrics.NSS(prediction, xs, ys).mean(),
        "auc-judd": np.mean(general_rocs_per_positive(positives, prediction.flatten())),
        "shuffled-auc": np.mean(general_rocs_per_positive(positives, prediction[negatives[1], negatives[0]])),
        "kl": metrics.MIT_KLDiv(prediction, gaze_map),
        "sim": metrics.SIM(prediction, gaze_map),
        "information-gain": np.mean(log_density - log_baseline),
    }


fixations = create_fixations(table)
get_negatives = FullShuffledNonfixationProvider(stimuli, fixations)
total_gaze = compute_gaze_map(table)
scores = defaultdict(list)
for image_index, rows in table.groupby("n"):
    gaze_map = compute_gaze_map(rows)
    centre_bias = np.maximum(0, total_gaze - gaze_map)
    negatives = get_negatives(stimuli, fixations, np.flatnonzero(fixations.n == image_index)[0])
    scores["Centre bias"].append(compute_scores(centre_bias, rows, gaze_map, negatives, centre_bias))
    for kind in sorted((directory / "maps").iterdir()):
        prediction = np.load(kind / Path(names[image_index]).with_suffix(".npy")).astype(float)
        if prediction.shape != (height, width):
            prediction = cv2.resize(prediction, (width, height), interpolation=cv2.INTER_LINEAR)
        scores[kind.name].append(compute_scores(prediction, rows, gaze_map, negatives, centre_bias))
    if "--leave-one-out" in sys.argv:
        held_out_scores = []
        for participant, held_out in rows.groupby("participant"):
            rest = metrics.convert_saliency_map_to_density(compute_gaze_map(rows[rows.participant != participant]))
            mixed = (1 - LEAVE_ONE_OUT_UNIFORM_WEIGHT) * rest + LEAVE_ONE_OUT_UNIFORM_WEIGHT / rest.size
            unmixed_scores, mixed_scores = (
                compute_scores(values, held_out, compute_gaze_map(held_out), negatives, centre_bias)
                for values in (rest, mixed)
            )
            held_out_scores.append(unmixed_scores | {name: mixed_scores[name] for name in ("kl", "information-gain")})
        scores["leaveOneOut"].append(pd.DataFrame(held_out_scores).mean().to_dict())

print(json.dumps({name: pd.DataFrame(rows).mean().round(5).to_dict() for name, rows in scores.items()}))
