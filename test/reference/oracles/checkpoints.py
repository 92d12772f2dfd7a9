"""timm's probabilities for seeded checkpoints, each loaded and preprocessed as its own config.json says."""

import argparse
import base64
import io
import json
import sys
from pathlib import Path

import timm
import torch
from PIL import Image
from timm.data import create_transform, resolve_model_data_config
from timm.models._hub import save_config_for_hf

directory, output = map(Path, sys.argv[1:])


def compute_reference(case):
    model_directory = directory / case["architecture"]
    # The image has the input size, so with no crop only the normalisation changes it.
    stated = {"mean": case["mean"], "std": case["std"], "input_size": (3, case["side"], case["side"]), "crop_pct": 1.0}
    template = timm.create_model(case["architecture"], num_classes=case["classCount"], pretrained_cfg_overlay=stated)
    labels = [f"label {index}" for index in range(case["classCount"])]
    save_config_for_hf(template, model_directory / "config.json", model_config={"label_names": labels})

    model = timm.create_model(f"local-dir:{model_directory}", pretrained=True).double().eval()
    pixels = create_transform(**resolve_model_data_config(model))(Image.open(model_directory / "image.png"))
    with torch.no_grad():
        probabilities = model(pixels[None].double()).softmax(1)[0].tolist()
    return {"config": json.loads((model_directory / "config.json").read_text()), "probabilities": probabilities}


def encode_training_checkpoint(**arguments):
    """Returns, in base64, a file with the entries that timm's CheckpointSaver writes, and one tensor."""
    defaults = dict(gp=None, bn_eps=None, mean=None, std=None, img_size=None, input_size=None, model_kwargs={})
    args = argparse.Namespace(**defaults | arguments)
    file = io.BytesIO()
    torch.save({"epoch": 3, "arch": args.model, "version": 2, "args": args, "state_dict": {"weight": torch.zeros(1)}}, file)
    return base64.b64encode(file.getvalue()).decode()


cases = json.loads((directory / "checkpoints.json").read_text())
output.write_text(json.dumps({
    "timm": timm.__version__,
    "cases": {case["architecture"]: compute_reference(case) for case in cases},
    "trainingCheckpoints": {
        "stated": encode_training_checkpoint(model="resnet18.a1_in1k", mean=[0.5], std=[0.25], img_size=160),
        "modified": encode_training_checkpoint(model="resnet18", model_kwargs={"act_layer": "silu"}),
    },
}))
