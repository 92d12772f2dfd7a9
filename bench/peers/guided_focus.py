"""The guided-focus job as a careful PyTorch user would write it for speed.

Frozen features are computed once, batch norm is folded, tensors are channels-last, filters are matrix products,
and participants are resampled through their maps' covariances. Usage: DATA WEIGHTS SPLIT_CSV OUT RUNS EPOCHS
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from PIL import Image
from safetensors.torch import load_file
from scipy import stats
from torch.fx.experimental.optimization import fuse
from torchvision.models import resnet18

data, weights, split_csv, out = map(Path, sys.argv[1:5])
RUNS, EPOCHS = map(int, sys.argv[5:7])
GRID, SIDE, DRAWS = 227, 224, 2000
CONDITIONS = ["STD", "HS", "AS"]
rng = np.random.default_rng(1)
torch.manual_seed(1)

images = pd.read_csv(split_csv)
labels = torch.tensor(pd.Categorical(images.category).codes, dtype=torch.long)
classes = int(labels.max()) + 1
test, tuning = np.flatnonzero(images.split == "test"), np.flatnonzero(images.split != "test")


def load(name):
    image = Image.open(data / "images" / name).convert("RGB")
    side = min(image.size)
    left, top = (image.width - side) // 2, (image.height - side) // 2
    square = image.resize((SIDE, SIDE), Image.LANCZOS, box=(left, top, left + side, top + side))
    return np.asarray(square), (image.width, image.height, left, top, side)


with ThreadPoolExecutor() as pool:
    squares, geometry = zip(*pool.map(load, images.image))
pixels = torch.from_numpy(np.stack(squares)).permute(0, 3, 1, 2)

# Gaze maps, and the covariances of the participants' maps.
fixations = pd.read_csv(data / "fixations.csv")
fixations["row"] = pd.Index(images.image).get_indexer(fixations.image)
fixations["participant_index"], participants = pd.factorize(fixations.participant)
fixations[["width", "height", "left", "top", "side"]] = np.array(geometry)[fixations.row]
fixations = fixations.query("0 <= x < width and 0 <= y < height").sort_values(["row", "participant_index", "index"])
before = fixations.groupby(["row", "participant_index"]).duration_ms.cumsum() - fixations.duration_ms
fixations = fixations.assign(
    time=np.minimum(fixations.duration_ms, 1000 - before),
    gx=np.floor((fixations.x - fixations.left) * GRID / fixations.side).astype(int),
    gy=np.floor((fixations.y - fixations.top) * GRID / fixations.side).astype(int),
).query("time > 0 and 0 <= gx < 227 and 0 <= gy < 227")
cells = np.arange(GRID)
gaussian = np.exp(-((cells[:, None] - cells) ** 2) / (2 * 20**2))
overlap, mass = gaussian @ gaussian, gaussian.sum(1)
maps, covariance, gaze_points = np.zeros((len(images), GRID, GRID), np.float32), np.zeros((len(images), len(participants), len(participants))), {}
for row, subset in fixations.groupby("row"):
    y, x, time = subset.gy.to_numpy(), subset.gx.to_numpy(), subset.time.to_numpy()
    by_participant = np.eye(len(participants))[subset.participant_index.to_numpy()].T * time
    total = (gaussian[y].T * time) @ gaussian[x]
    maps[row] = (total - total.min()) / np.ptp(total)
    sums = mass[y] * mass[x]
    covariance[row] = by_participant @ (overlap[np.ix_(y, y)] * overlap[np.ix_(x, x)] - np.outer(sums, sums) / GRID**2) @ by_participant.T
    gaze_points[row] = y, x, by_participant

flat = torch.from_numpy(maps).flatten(1)
centred = flat - flat.mean(1, keepdim=True)
centre_bias = F.cosine_similarity(centred, centred.sum(0) - centred).numpy()
half = len(participants) // 2
ranks = np.argsort(rng.random((100, len(participants))))
first, second = (ranks < half) * 1.0, ((ranks >= half) & (ranks < 2 * half)) * 1.0


def between(a, b, rows=slice(None)):
    return ((a @ covariance[rows]) * b).sum(-1)


split_half = (between(first, second) / np.sqrt(between(first, first) * between(second, second))).mean(1)
factor = len(participants) / half
ceiling = np.sqrt(factor * split_half / (1 + (factor - 1) * split_half))


def blur(planes, window, sigma):
    side = planes.shape[-1]
    kernel = np.exp(-((np.arange(window) - (window - 1) / 2) ** 2) / (2 * sigma**2))
    matrix = np.zeros((side, side), np.float32)
    for tap, weight in enumerate(kernel / kernel.sum()):
        matrix[np.arange(side), np.clip(np.arange(side) + tap - (window - 1) // 2, 0, side - 1)] += weight
    matrix = torch.from_numpy(matrix)
    return matrix @ planes @ matrix.T


masks = torch.from_numpy(maps >= 1 / 3).float()
soft = blur(masks, 35, 9)
lit = F.interpolate(soft[tuning, None], SIDE, mode="bilinear")
sharp = pixels[tuning].float().contiguous()
blurred = blur(sharp, 30, 7 * SIDE / GRID)
versions = {"STD": sharp, "HS": torch.lerp(blurred, sharp, lit).round_(), "AS": torch.lerp(sharp, blurred, lit).round_()}

with torch.device("meta"):
    model = resnet18()
model.load_state_dict(load_file(weights), assign=True)
trunk = fuse(torch.nn.Sequential(*list(model.children())[:-2]).eval(), inplace=True).to(memory_format=torch.channels_last)
mean, sd = (255 * torch.tensor(values).view(3, 1, 1) for values in ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]))


@torch.no_grad()
def activations_of(batch):
    return torch.cat([trunk(((part - mean) / sd).contiguous(memory_format=torch.channels_last)) for part in batch.split(8)])


features = {name: activations_of(version).mean((2, 3)) for name, version in versions.items()}
activations = activations_of(pixels[test]).requires_grad_()


def train(x, y, run):
    generator = np.random.default_rng(run)
    torch.manual_seed(run)
    members = [generator.permutation(np.flatnonzero(y == label)) for label in range(classes)]
    validation = np.concatenate([subset[: round(0.3 * len(subset))] for subset in members])
    training = np.setdiff1d(np.arange(len(y)), validation)
    head = torch.nn.Linear(x.shape[1], classes)
    torch.nn.init.normal_(head.weight, std=0.01)
    torch.nn.init.zeros_(head.bias)
    optimiser = torch.optim.SGD(head.parameters(), lr=2e-3, momentum=0.9, weight_decay=1e-4)
    best = (np.inf, 0, None)
    for epoch in range(EPOCHS):
        order = generator.permutation(training)
        for start in range(0, max(1, len(order) - 41), 42):
            batch = order[start : start + 42]
            optimiser.zero_grad()
            F.cross_entropy(head(x[batch]), y[batch]).backward()
            optimiser.step()
        with torch.no_grad():
            loss = F.cross_entropy(head(x[validation]), y[validation]).item()
        if loss < best[0]:
            best = (loss, epoch, {name: value.clone() for name, value in head.state_dict().items()})
        elif epoch - best[1] >= 5:
            break
    head.load_state_dict(best[2])
    return head.requires_grad_(False)


correct, cams = [], []
for condition in CONDITIONS:
    for run in range(RUNS):
        probabilities = train(features[condition], labels[tuning], run)(activations.mean((2, 3))).softmax(1)
        (gradient,) = torch.autograd.grad(probabilities.gather(1, labels[test, None]).sum(), activations)
        cams.append((gradient.mean((2, 3), keepdim=True) * activations.detach()).sum(1).relu())
        correct.append((probabilities.argmax(1) == labels[test]).numpy())
cams, correct = torch.stack(cams, 1).double().numpy(), np.array(correct).reshape(3, RUNS, -1)

# Each participant's covariance with each enlarged map, computed on the map's own cells.
enlarge = F.interpolate(torch.eye(7).double()[None], GRID, mode="linear")[0].numpy()
reach, sums, products = gaussian @ enlarge.T, enlarge.sum(1), enlarge @ enlarge.T
totals = sums @ cams @ sums
spread = np.sqrt(((products @ cams @ products) * cams).sum((2, 3)) - totals**2 / GRID**2)
agreement = np.empty((len(test), 3 * RUNS, len(participants)))
with np.errstate(invalid="ignore", divide="ignore"):
    for position, row in enumerate(test):
        y, x, by_participant = gaze_points[row]
        at_gaze_points = ((reach[y] @ cams[position]) * reach[x]).sum(-1) - np.outer(totals[position], mass[y] * mass[x]) / GRID**2
        agreement[position] = at_gaze_points @ by_participant.T / spread[position, :, None]


def z_scores(participant_weights):
    """Draws x conditions x runs x images."""
    r = (agreement @ participant_weights.T) / np.sqrt(between(participant_weights, participant_weights, test))[:, None]
    return np.arctanh(r).T.reshape(len(participant_weights), 3, RUNS, len(test))


def resample(count):
    return rng.multinomial(count - 1, np.ones(count) / count, DRAWS).astype(float)


def bootstrap(scores):
    run_weights, image_weights = resample(RUNS)[:, None, :, None], resample(len(test))[:, None]
    with np.errstate(invalid="ignore"):
        by_image = np.nansum(scores * run_weights, 2) / (~np.isnan(scores) * run_weights).sum(2)
    return np.nansum(by_image * image_weights, 2) / (~np.isnan(by_image) * image_weights).sum(2)


z = np.nanmean(z_scores(np.ones((1, len(participants))))[0], 1)
drawn = {"similarity": bootstrap(z_scores(resample(len(participants)))), "accuracy": bootstrap(correct[None] * 1.0)}
tests = [("Friedman", "", stats.friedmanchisquare(*z, nan_policy="omit").pvalue)]
for a, b in combinations(range(3), 2):
    pair = f"{CONDITIONS[b]} - {CONDITIONS[a]}"
    tests.append(("signed-rank", pair, min(1, 3 * stats.wilcoxon(z[b], z[a], nan_policy="omit").pvalue)))
    for measure, means in drawn.items():
        differences = means[:, b] - means[:, a]
        tests.append((measure, pair, min(1, 6 * stats.norm.sf(abs(differences.mean()) / differences.std()))))

(out / "gaze-maps").mkdir(parents=True)
for name, gaze_map in zip(images.image, maps):
    path = (out / "gaze-maps" / name).with_suffix(".npy")
    path.parent.mkdir(exist_ok=True)
    np.save(path, gaze_map)
pd.DataFrame(tests, columns=["test", "comparison", "p_corrected"]).to_csv(out / "tests.csv")
pd.DataFrame({"image": images.image, "blurred_share": 1 - masks.mean((1, 2)), "mean_blend": 1 - soft.mean((1, 2))}).to_csv(out / "manipulations.csv")
pd.DataFrame({"condition": np.repeat(CONDITIONS, RUNS), "accuracy": correct.mean(2).ravel()}).to_csv(out / "accuracy.csv")
bounds = {"image": images.image[test], "ceiling_r": ceiling[test], "centre_bias_r": centre_bias[test]}
pd.concat(pd.DataFrame({"condition": name, "fisher_z": z[position], **bounds}) for position, name in enumerate(CONDITIONS)).to_csv(out / "similarity.csv")
