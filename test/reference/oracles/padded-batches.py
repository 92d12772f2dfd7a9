"""ResNet-18's losses and first gradients on rectangular batches, with and without padding, in double precision.
Usage: INPUT_DIRECTORY OUTPUT_JSON"""

import json
import sys
from pathlib import Path

import models
import numpy as np
import torch
import torch.nn.functional as F
from fingerprints import sampled
from safetensors.torch import load_file

directory = Path(sys.argv[1])
inputs = json.loads((directory / "padded-batches.json").read_text())
WIDTH, HEIGHT = inputs["canvas"]["width"], inputs["canvas"]["height"]
TARGET_SIZE = (28, 28 * WIDTH // HEIGHT)
LABELS, GAZE_WEIGHT = torch.tensor(inputs["labels"]), 2
PARAMETERS = ["layer4.0.conv1.weight", "layer4.1.bn2.weight", "fc.weight"]
pixels = torch.from_numpy(np.fromfile(directory / "padded-pixels", np.uint8).reshape(2, HEIGHT, WIDTH, 3)).permute(0, 3, 1, 2).double()
targets = torch.sin(torch.arange(2 * TARGET_SIZE[0] * TARGET_SIZE[1]).double() / 53).square().view(2, -1)


def compute_coverage(mask, size):
    """The exact area mean: every cell covers a whole number of the repeated pixels."""
    return F.adaptive_avg_pool2d(mask.repeat_interleave(size[0], 2).repeat_interleave(size[1], 3), size)


def compute_map_loss(maps, coverage, target_coverage):
    totals, weights = (F.interpolate(values, TARGET_SIZE, mode="bilinear").flatten(1) for values in (maps[:, None] * coverage, coverage))
    correlations = []
    for total, weight, target, pixel_weights in zip(totals, weights, targets, target_coverage.flatten(1)):
        inside = pixel_weights > 0
        covariance = torch.cov(torch.stack([total[inside] / weight[inside], target[inside]]), aweights=pixel_weights[inside])
        correlations.append(covariance[0, 1] / covariance.diag().prod().sqrt())
    return 1 - torch.stack(correlations).mean()


def compute_loss(model, mask, has_gaze):
    activations = torch.nn.Sequential(*list(model.children())[:-2])(models.normalised(pixels, model, "torchvision"))
    coverage = compute_coverage(mask, activations.shape[2:])
    logits = model.fc((activations * coverage).sum((2, 3)) / coverage.sum((2, 3)))
    if not has_gaze:
        return F.cross_entropy(logits, LABELS)
    one_hot = F.one_hot(LABELS, 10).double()
    # The gradient of the log-odds in the features. A fifth of its own gradient reaches the head.
    channel_weights = (one_hot - (logits - 1e30 * one_hot).softmax(1)).detach() @ model.fc.weight
    channel_weights = 0.2 * channel_weights + 0.8 * channel_weights.detach()
    maps = [torch.einsum("bk,bkhw->bhw", channel_weights, activations), activations.sum(1)]
    cam_loss, activity_loss = (compute_map_loss(values, coverage, compute_coverage(mask, TARGET_SIZE)) for values in maps)
    return F.cross_entropy(logits, LABELS, label_smoothing=0.2) + GAZE_WEIGHT * (cam_loss + 3 * activity_loss)


results = {}
for case in inputs["cases"]:
    model = models.build("resnet18", "torchvision", 10)
    model.load_state_dict(load_file(directory / "padded-resnet18.safetensors"))
    model.double().train(not case["hasGaze"])
    mask = torch.full((2, 1, HEIGHT, WIDTH), 0.0 if case["isPadded"] else 1.0, dtype=torch.double)
    for image_mask, image in zip(mask, inputs["images"]):
        image_mask[:, image["top"] : image["top"] + image["height"], image["left"] : image["left"] + image["width"]] = 1
    loss = compute_loss(model, mask, case["hasGaze"])
    loss.backward()
    names = PARAMETERS if case["hasGaze"] else ["conv1.weight", *PARAMETERS]
    results[case["name"]] = {"loss": loss.item(), "gradients": {name: sampled(model.get_parameter(name).grad, 61) for name in names}}

Path(sys.argv[2]).write_text(json.dumps(results, allow_nan=False, separators=(",", ":")) + "\n")
