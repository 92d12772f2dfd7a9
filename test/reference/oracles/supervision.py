"""The gaze loss and its gradients, by autograd, on a network whose head reads a mean and on one whose head does not.
Usage: INPUT_DIRECTORY OUTPUT_JSON"""

import json
import sys
from pathlib import Path

import models
import numpy as np
import torch
import torch.nn.functional as F
from safetensors.torch import load_file

directory = Path(sys.argv[1])
pixels = torch.from_numpy(np.fromfile(directory / "pixels-224", np.uint8).reshape(2, 224, 224, 3)).permute(0, 3, 1, 2).double()
LABELS, WEIGHT, ANCHOR = torch.tensor([3, 7]), 2, 5
targets = torch.sin(torch.arange(2 * 784).double() / 53).square().view(2, 784)


def unlike(maps):
    enlarged = F.interpolate(maps[:, None], 28, mode="bilinear").flatten(1)
    return 1 - torch.stack([torch.corrcoef(torch.stack(pair))[0, 1] for pair in zip(enlarged, targets)]).mean()


results = {}
for network, layer, head, watched in [
    ("resnet18", "layer4", "fc", ["layer4.0.conv1.weight", "layer4.1.bn2.weight", "layer4.1.bn1.bias", "fc.weight"]),
    ("alexnet-torchvision", "features.11", "classifier.6", ["features.10.weight", "classifier.4.bias", "classifier.6.weight"]),
]:
    model = models.build(network, "torchvision", 10)
    model.load_state_dict(load_file(directory / f"{network}-torchvision.safetensors"))
    model = model.double().eval()
    modules, seen = dict(model.named_modules()), {}
    modules[layer].register_forward_hook(lambda _, __, output: seen.update(activations=output))
    modules[head].register_forward_pre_hook(lambda _, inputs: seen.update(features=inputs[0]))
    logits = model(models.normalised(pixels, model, "torchvision"))
    marks, activations, features = F.one_hot(LABELS, 10).double(), seen["activations"], seen["features"]
    odds = (logits * marks).sum(1) - (logits - 1e30 * marks).logsumexp(1)
    weights = torch.autograd.grad(odds.sum(), activations, retain_graph=True)[0].sum((2, 3))
    if network == "resnet18":
        # The same values, with a fifth of their gradient in the head.
        direct = (marks - (logits - 1e30 * marks).softmax(1)).detach() @ modules[head].weight
        assert torch.allclose(direct, weights)
        weights = 0.2 * direct + 0.8 * weights
    first = torch.cos(torch.arange(features.numel()).double()).abs().view_as(features)
    gaze = unlike(torch.einsum("bk,bkhw->bhw", weights, activations)) + 3 * unlike(activations.sum(1))
    loss = F.cross_entropy(logits, LABELS, label_smoothing=0.2) + WEIGHT * gaze + ANCHOR * (1 - F.cosine_similarity(features, first).mean())
    loss.backward()
    flat = {name: model.get_parameter(name).grad.ravel() for name in watched}
    sampled = {name: [float(f"{flattened[index * len(flattened) // 61]:.6g}") for index in range(61)] for name, flattened in flat.items()}
    results[network] = {"loss": loss.item(), "gradients": sampled}

Path(sys.argv[2]).write_text(json.dumps(results))
