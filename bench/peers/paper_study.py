"""Training, Grad-CAM and correlation at the guided-focus paper's size, keeping the frozen activations.

A few runs are timed, and scaled up to the 249 different ones: a curve's ends are the plain conditions. The gaze maps
and the manipulated images cost this script nothing, and it makes no time windows, regions or statistics.
Usage: PROJECT_DIRECTORY OUT FROZEN_DROPOUT. It prints its seconds.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from PIL import Image
from safetensors.torch import load_file
from scipy.ndimage import gaussian_filter

sys.path.append(str(Path(__file__).parents[2] / "test" / "oracles"))
from models import original_alexnet

source, out = map(Path, sys.argv[1:3])
DROPOUT = sys.argv[3] == "true"
ALL_RUNS, TIMED_RUNS, SIDE = 249, 2 if DROPOUT else 6, 227
torch.set_flush_denormal(True)

images = pd.read_csv(source / "images.csv")
labels = torch.tensor(pd.Categorical(images.file.str.split("/").str[0]).codes, dtype=torch.long)
classes = int(labels.max()) + 1
test, tuning = np.flatnonzero(images.split == "test"), np.flatnonzero(images.split != "test")
pixels = np.stack([Image.open(source / "images" / name).resize((SIDE, SIDE), Image.LANCZOS) for name in images.file])
maps = np.stack([np.load((source / "exported" / "gaze-maps" / name).with_suffix(".npy")) for name in images.file])
sharp = pixels[tuning].astype(np.float32)
blurred = gaussian_filter(sharp, 7, mode="nearest", radius=15, axes=(1, 2))
lit = gaussian_filter((maps[tuning] >= 1 / 3).astype(np.float32), 9, mode="nearest", radius=17, axes=(1, 2))[..., None]
versions = {"STD": sharp, "HS": blurred + lit * (sharp - blurred), "AS": sharp + lit * (blurred - sharp)}

started = time.perf_counter()
model = original_alexnet(1)
model.load_state_dict(load_file(source / "alexnet.safetensors"))
model = model.requires_grad_(False).eval().to(memory_format=torch.channels_last)
names = [name for name, _ in model.named_children()]
after_relu5, first_dropout = names.index("pool5"), names.index("drop6")
kept_until = first_dropout if DROPOUT else -1


def through(layers, batch):
    normalised = (torch.from_numpy(batch).float().flip(-1) - torch.tensor([104, 117, 123])).permute(0, 3, 1, 2)
    return torch.cat([layers(part) for part in normalised.split(24)])


kept = {name: model[after_relu5:kept_until](through(model[:after_relu5], version)) for name, version in versions.items()}
rest = model[kept_until:-1]
features = {name: rest(values) for name, values in kept.items()}
activations = through(model[:after_relu5], pixels[test]).requires_grad_()
gaze = torch.from_numpy(maps[test]).flatten(1)
gaze = F.normalize(gaze - gaze.mean(1, keepdim=True))
once = time.perf_counter() - started


def train(condition, run):
    generator, y = np.random.default_rng(run), labels[tuning]
    torch.manual_seed(run)
    members = [generator.permutation(np.flatnonzero(y == label)) for label in range(classes)]
    validation = np.concatenate([subset[: round(0.3 * len(subset))] for subset in members])
    training = np.setdiff1d(np.arange(len(y)), validation)
    head = torch.nn.Linear(4096, classes)
    torch.nn.init.normal_(head.weight, std=0.01)
    torch.nn.init.zeros_(head.bias)
    optimiser = torch.optim.SGD(head.parameters(), lr=2e-3, momentum=0.9, weight_decay=1e-4, fused=True)
    best = (np.inf, None)
    rest.train()
    for _ in range(30):
        for batch in generator.permutation(training).reshape(-1, 42):
            optimiser.zero_grad()
            F.cross_entropy(head(rest(kept[condition][batch])), y[batch]).backward()
            optimiser.step()
        with torch.no_grad():
            loss = F.cross_entropy(head(features[condition][validation]), y[validation]).item()
        if loss < best[0]:
            best = (loss, {name: value.clone() for name, value in head.state_dict().items()})
    rest.eval()
    head.load_state_dict(best[1])
    return head.requires_grad_(False)


started, rows = time.perf_counter(), []
for condition in versions:
    for run in range(TIMED_RUNS):
        probabilities = train(condition, run)(model[after_relu5:-1](activations)).softmax(1)
        (gradient,) = torch.autograd.grad(probabilities.gather(1, labels[test, None]).sum(), activations)
        cams = (gradient.mean((2, 3), keepdim=True) * activations.detach()).sum(1, keepdim=True).relu()
        cams = F.interpolate(cams / cams.amax((2, 3), keepdim=True), SIDE, mode="bilinear").flatten(1)
        r = (F.normalize(cams - cams.mean(1, keepdim=True)) * gaze).sum(1)
        rows.append((condition, r.atanh().nanmean().item(), (probabilities.argmax(1) == labels[test]).float().mean().item()))
each = (time.perf_counter() - started) / len(rows)

out.mkdir()
for name in ["similarity.csv", "accuracy.csv"]:
    pd.DataFrame(rows, columns=["condition", "fisher_z", "accuracy"]).to_csv(out / name)
print(once + ALL_RUNS * each)
