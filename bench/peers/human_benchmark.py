"""Tests networks on a continuum in every condition, with LayerCAM at five stages from one pass. Usage: DIRECTORY OUTPUT_JSON FROZEN"""

import json
import sys
import time
from pathlib import Path

import models
import numpy as np
import torch
from pytorch_grad_cam import LayerCAM
from safetensors.torch import load_file

directory, frozen = Path(sys.argv[1]), sys.argv[3] == "true"
torch.set_flush_denormal(True)
started = time.perf_counter()


class ByStage(LayerCAM):
    def get_cam_image(self, *arguments):
        """The library takes each map's least value off, so the sides are compared on the maps before that."""
        self.raw_maps.append(super().get_cam_image(*arguments))
        return self.raw_maps[-1]

    def aggregate_multi_layers(self, maps):
        return np.concatenate(maps, axis=1)


def batch_of(file):
    return torch.from_numpy(np.fromfile(file, np.uint8).reshape(-1, 224, 224, 3)).permute(0, 3, 1, 2).float()


conditions = {name: batch_of(directory / f"pixels-{condition_index}") for condition_index, name in enumerate(json.loads((directory / "conditions.json").read_text()))}
results = {}
for file in sorted((directory / "trained").glob("*.safetensors")):
    with torch.device("meta"):
        model = models.build(file.stem, "torchvision", 2)
    model.load_state_dict(load_file(file), assign=True)
    model = model.to(memory_format=torch.channels_last).eval().requires_grad_(not frozen)
    with ByStage(model, models.stages_of(model, file.stem)) as cam:
        for name, pixels in conditions.items():
            images = models.normalised(pixels, model, "torchvision").contiguous(memory_format=torch.channels_last)
            cam.raw_maps = []
            cam(images.requires_grad_(frozen), targets=None)
            results[f"{file.stem} {name}"] = cam.outputs.softmax(1)[:, 1].mean().item(), cam.raw_maps
print(time.perf_counter() - started)


def left_bias(maps):
    columns = maps.clip(0).sum(axis=1)
    sides = np.sign(np.linspace(1, -1, columns.shape[1]).round(9))
    return float(np.nanmean(columns @ sides / columns.sum(axis=1)))


Path(sys.argv[2]).write_text(json.dumps({key: {"share": share, "bias": [left_bias(maps) for maps in stages]} for key, (share, stages) in results.items()}))
