"""Every metric on each image. SciPy adds Spearman, which pysaliency lacks. Usage: DIRECTORY models|functions"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pysaliency
from pysaliency import metrics
from pysaliency.roc import general_roc
from scipy.stats import spearmanr

# pysaliency uses the name that NumPy has dropped.
np.trapz = np.trapezoid
directory = Path(sys.argv[1])
maps, gaze = (np.fromfile(directory / name, np.float32).reshape(-1, 227, 227).astype(float) for name in ("maps", "gaze"))
cells = np.array(json.loads((directory / "fixations.json").read_text()))
stimuli = pysaliency.Stimuli(list(maps))
index_by_id = {stimulus: stimulus_index for stimulus_index, stimulus in enumerate(stimuli.stimulus_ids)}
images = np.repeat(np.arange(len(cells)), cells.shape[1])
fixations = pysaliency.Fixations.create_without_history((cells % 227).ravel(), (cells // 227).ravel(), images)


def mixed(values):
    return 0.99 * values / values.sum() + 0.01 / values.size


class Maps(pysaliency.SaliencyMapModel):
    def __init__(self, values):
        super().__init__()
        self.values = values

    def _saliency_map(self, stimulus):
        return self.values[index_by_id[pysaliency.datasets.get_image_hash(stimulus)]]


class Densities(pysaliency.Model):
    def __init__(self, values):
        super().__init__()
        self.values = values

    def _log_density(self, stimulus):
        return np.log(mixed(self.values[index_by_id[pysaliency.datasets.get_image_hash(stimulus)]]))


def by_models(centres):
    model, humans, centre = Maps(maps), Maps(gaze), Maps(centres)
    gains = Densities(maps).information_gains(stimuli, fixations, baseline_model=Densities(centres))
    return {
        "cc": model.CCs(stimuli, humans),
        "nss": model.NSSs(stimuli, fixations).reshape(cells.shape).mean(axis=1),
        "auc-judd": model.AUC_per_image(stimuli, fixations, nonfixations="unfixated", thresholds="fixations"),
        "shuffled-auc": model.AUC_per_image(stimuli, fixations, nonfixations="shuffled"),
        "kl": Maps([mixed(candidate) for candidate in maps]).KLDivs(stimuli, humans, log_regularization=2.2204e-16, quotient_regularization=2.2204e-16, minimum_value=0),
        "sim": model.SIMs(stimuli, humans),
        "information-gain": gains.reshape(cells.shape).mean(axis=1),
    }, [candidate.CCs(stimuli, centre) for candidate in (model, humans)]


def by_functions(centres):
    rows = []
    for image, (candidate, gaze_map, centre, fixated) in enumerate(zip(maps, gaze, centres, cells)):
        density, flat = mixed(candidate), candidate.ravel()
        rows.append([
            metrics.CC(candidate, gaze_map),
            metrics.NSS(candidate, fixated % 227, fixated // 227).mean(),
            general_roc(flat[fixated], np.delete(flat, fixated), judd=1)[0],
            general_roc(flat[fixated], flat[np.delete(cells, image, axis=0).ravel()], judd=0)[0],
            metrics.MIT_KLDiv(density, gaze_map),
            metrics.SIM(candidate, gaze_map),
            np.log2(density.ravel()[fixated] / mixed(centre).ravel()[fixated]).mean(),
            metrics.CC(candidate, centre),
            metrics.CC(gaze_map, centre),
        ])
    *scores, first, second = np.transpose(rows)
    return dict(zip(["cc", "nss", "auc-judd", "shuffled-auc", "kl", "sim", "information-gain"], scores)), [first, second]


# Numba compiles on the first call, which is not timed.
general_roc(np.ones(2), np.zeros(2), judd=1)
started = time.perf_counter()
scores, (first, second) = {"models": by_models, "functions": by_functions}[sys.argv[2]](gaze.sum(axis=0) - gaze)
scores["partial-r"] = (scores["cc"] - first * second) / np.sqrt((1 - first**2) * (1 - second**2))
scores["spearman"] = [spearmanr(candidate.ravel(), gaze_map.ravel()).statistic for candidate, gaze_map in zip(maps, gaze)]
print(time.perf_counter() - started)
(directory / "peer.json").write_text(json.dumps([dict(zip(scores, map(float, row))) for row in zip(*scores.values())]))
