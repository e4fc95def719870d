# SPDX-License-Identifier: LGPL-2.1-or-later
"""From vtest.avi to YOLOX-nano's boxes: clonnx behind a decoder, against the loop
that one writes with OpenCV and ONNX Runtime. Neither time counts the start."""

import re
import subprocess
import time
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from frames import Array
from measuring import VTEST
from networks import DATA, onnx_runtime

MODEL = DATA / "yolox_nano.onnx"
N_FRAMES = 200
SIDE, BORDER, STRIDES = 416, 114, (8, 16, 32)
THRESHOLD, OVERLAP = 0.5, 0.45
# The two round their pictures differently, so scores near the threshold differ.
BOX_COUNT_TOLERANCE = 0.05


def _in_gstreamer() -> tuple[float, int]:
    pipeline = (
        f'filesrc location="{VTEST}" ! decodebin ! queue ! '
        f'clonnx model="{MODEL}" threshold={THRESHOLD} overlap={OVERLAP} ! '
        f"fakesink num-buffers={N_FRAMES}"
    )
    command = ["env", "LC_ALL=C", "gst-launch-1.0", "-m", *pipeline.split(" ")]
    log = subprocess.check_output(command, text=True)
    [(minutes, seconds)] = re.findall(r"Execution ended after 0:(\d+):([\d.]+)", log)
    messages = re.findall(r"\(element\): onnx,.*", log)[:N_FRAMES]
    boxes = sum(message.count("class-id") for message in messages)
    # The first frame is done before the clock starts.
    return (60 * int(minutes) + float(seconds)) / (N_FRAMES - 1), boxes


def _cells() -> Array:
    """Returns the x, y and stride of each of the network's cells."""
    return np.array(
        [
            (x, y, stride)
            for stride in STRIDES
            for y in range(SIDE // stride)
            for x in range(SIDE // stride)
        ],
        np.float32,
    )


def _in_python() -> tuple[float, int]:
    cv2 = import_module("cv2")
    x = np.full((1, 3, SIDE, SIDE), BORDER, np.float32)
    infer = onnx_runtime(import_module("onnxruntime"), str(MODEL), x)
    cells, video, count = _cells(), cv2.VideoCapture(VTEST), 0
    infer()
    start = time.perf_counter()
    for _ in range(N_FRAMES):
        frame = video.read()[1]
        scale = SIDE / max(frame.shape)
        small = cv2.resize(frame, None, fx=scale, fy=scale)
        top = (SIDE - len(small)) // 2
        x[0, :, top : top + len(small)] = small.transpose(2, 0, 1)
        rows = infer()[0][0]
        likely = rows[:, 4] >= THRESHOLD
        rows, places = rows[likely], cells[likely]
        scores = rows[:, 4] * rows[:, 5:].max(1)
        sizes = np.exp(rows[:, 2:4]) * places[:, 2:] / scale
        corners = (rows[:, :2] + places[:, :2]) * places[:, 2:] / scale - sizes / 2
        corners[:, 1] -= top / scale
        # Boxes of different classes are moved apart, so that none suppresses another.
        corners += rows[:, 5:].argmax(1)[:, None] * 2 * max(frame.shape)
        boxes = np.hstack([corners, sizes]).tolist()
        count += len(cv2.dnn.NMSBoxes(boxes, scores.tolist(), THRESHOLD, OVERLAP))
    return (time.perf_counter() - start) / N_FRAMES, count


def report(rounds: int) -> int:
    """Prints the table, and returns 1 if the two disagree on the number of boxes."""
    missing = [str(path) for path in (MODEL, Path(VTEST)) if not path.exists()]
    missing += [name for name in ("cv2", "onnxruntime") if not find_spec(name)]
    if missing:
        print(f"Skipped: there is no {missing[0]}.")
        return 0
    runs = [(_in_gstreamer(), _in_python()) for _ in range(rounds)]
    (ours, our_boxes), (theirs, their_boxes) = map(min, zip(*runs, strict=True))
    print("| vtest.avi to boxes, YOLOX-nano | A frame | Boxes |\n|---|---|---|")
    print(f"| `decodebin ! queue ! clonnx` | {ours * 1e3:.3g} ms | {our_boxes} |")
    times = f"{theirs * 1e3:.3g} ms ({theirs / ours:.3g}x)"
    print(f"| Python, OpenCV and ONNX Runtime | {times} | {their_boxes} |")
    return int(abs(our_boxes - their_boxes) > BOX_COUNT_TOLERANCE * their_boxes)
