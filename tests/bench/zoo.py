# SPDX-License-Identifier: LGPL-2.1-or-later
"""torchvision's classifiers, with seeded weights. Each is exported once, into the
user's cache folder. Run as a program, this exports the models that it is given."""

import os
import sys
import warnings
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

NAMES = (
    "resnet18",
    "resnet50",
    "mobilenet_v2",
    "mobilenet_v3_small",
    "efficientnet_b0",
)
PICTURE = (3, 224, 224)
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
FOLDER = CACHE / "gst-opencl-bench"


def _create(name: str) -> Any:
    return import_module("torchvision.models").get_model(name).eval()


def _calibrate(torch: Any, model: Any) -> None:
    """An untrained network's values fade from layer to layer, so that any result
    would agree with it. This normalises each layer, and makes the largest output
    1. The biases keep rounding errors from growing, as training does."""
    pictures = torch.rand(2, *PICTURE)
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.train().momentum = 1
            module.bias.uniform_(0.5, 1.5)
    model(pictures)
    last = [m for m in model.eval().modules() if isinstance(m, torch.nn.Linear)][-1]
    last.bias.zero_()
    last.weight /= model(pictures).abs().max()


def export(name: str) -> Path | None:
    """Returns the ONNX file, or None if there is none and no torchvision."""
    path = FOLDER / f"{name}.onnx"
    if path.exists() or not find_spec("torchvision"):
        return path if path.exists() else None
    torch = import_module("torch")
    torch.manual_seed(0)
    model = _create(name)
    with torch.no_grad():
        _calibrate(torch, model)
    FOLDER.mkdir(parents=True, exist_ok=True)
    torch.save(model.state_dict(), path.with_suffix(".pt"))
    unfinished = path.with_suffix(".part")
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model,
            (torch.rand(1, *PICTURE),),
            str(unfinished),
            input_names=["x"],
            dynamic_axes={"x": {0: "batch"}},
            dynamo=False,
        )
    return unfinished.rename(path)


def load(path: Path) -> Any:
    """Returns the PyTorch model that was exported to `path`."""
    model = _create(path.stem)
    model.load_state_dict(import_module("torch").load(path.with_suffix(".pt")))
    return model


if __name__ == "__main__":
    for wanted in sys.argv[1:]:
        print(export(wanted))
