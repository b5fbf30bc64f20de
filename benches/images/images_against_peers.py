"""Times work on simulated images in labsweep and in its peers, in turn, on the same cores.

labsweep is timed as a whole process on an empty cache, so it also reads its files, and hashes and
stores its results. A peer is timed after its imports and a warm-up, in its faster arrangement.
"""

import argparse
import itertools
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from safetensors.torch import save_file
from torch import nn
from torchvision import models

CORES = os.cpu_count() or 1
LOAD = (
    "raw: {type: load, path: 'images/*.jpg', file_pattern: '{level}_*', target: level}"
)
NETWORKS = {
    "alexnet": models.alexnet,
    "resnet50": models.resnet50,
    "mobilenet-v2": models.mobilenet_v2,
    "googlenet": partial(models.googlenet, aux_logits=False, init_weights=False),
}
RATES, PENALTIES = (0.0003, 0.001, 0.003, 0.01), (0, 0.001, 0.01)


def draw(folder: Path, count: int, size: tuple[int, int], radius: int) -> list[str]:
    """Dark beads on a noisy field, as JPEG files, and one bead as a template."""
    random, (width, height) = np.random.default_rng(1), size
    (folder / "images").mkdir()
    paths = [str(folder / "images" / f"{at % 10}_{at}.jpg") for at in range(count)]
    for path in paths:
        image = np.full((height, width, 3), (40, 170, 220), np.uint8)
        for x, y in random.random((width * height // (60 * radius**2), 2)):
            cv2.circle(
                image, (int(x * width), int(y * height)), radius, (20, 20, 40), -1
            )
        cv2.imwrite(path, image + random.integers(0, 6, image.shape, np.uint8))
    bead = np.full((2 * radius + 1, 2 * radius + 1), 170, np.uint8)
    cv2.imwrite(
        str(folder / "bead.png"), cv2.circle(bead, (radius, radius), radius, 26, -1)
    )
    return paths


def run(program: str, folder: Path, experiment: str) -> tuple[float, float]:
    """The seconds, and the peak memory in megabytes."""
    (folder / "e.yaml").write_text(experiment)
    shutil.rmtree(folder / ".labsweep", ignore_errors=True)
    # GNU time starts it, as a child's peak memory would start at this large process's.
    command = ["/usr/bin/time", "-f", "%e %M", program, "run", "e.yaml"]
    done = subprocess.run(
        command, cwd=folder, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    seconds, kilobytes = done.stderr.split()[-2:]
    return float(seconds), float(kilobytes) / 1000


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def compare(
    name: str, ours: Callable[[], Any], theirs: Callable[[], float], rounds: int
) -> None:
    pairs = [(ours()[0], theirs()) for _ in range(rounds)]
    own, peer = (statistics.median(it) for it in zip(*pairs, strict=True))
    ratios = ", ".join(f"{b / a:.2f}" for a, b in pairs)
    print(f"| {name} | {own:.2f} s | {peer:.2f} s | {ratios} |", flush=True)


def matching(
    program: str,
    folder: Path,
    rounds: int,
    count: int,
    size: tuple[int, int],
    radius: int,
) -> None:
    paths = draw(folder, count, size, radius)
    bead = cv2.imread(str(folder / "bead.png"), cv2.IMREAD_GRAYSCALE)

    def find(path: str) -> int:
        image = cv2.imread(path, cv2.IMREAD_GRAYSCALE)
        scores = cv2.matchTemplate(image, bead, cv2.TM_CCOEFF_NORMED)
        return int(((scores >= 0.55) & (scores == cv2.dilate(scores, None))).sum())

    def peer() -> float:
        cv2.setNumThreads(1)
        with ThreadPoolExecutor(CORES) as pool:
            find(paths[0])
            return timed(lambda: list(pool.map(find, paths)))

    experiment = f"nodes:\n  {LOAD}\n  beads: {{type: detect, input: raw, template: bead.png, scales: 1}}"
    name = f"Matching, {count} images of {size[0]} × {size[1]}"
    compare(name, partial(run, program, folder, experiment), peer, rounds)


def network(name: str, folder: Path) -> Any:
    """With random weights, which labsweep gets as a file."""
    net = NETWORKS[name](num_classes=1)
    save_file(net.state_dict(), folder / "net.safetensors")
    torch.set_flush_denormal(True)
    return net.to(memory_format=torch.channels_last)


def batches(paths: list[str]) -> list[Any]:
    images = torch.from_numpy(np.stack([cv2.imread(it) for it in paths]))
    return list((images.permute(0, 3, 1, 2) / 255 - 0.5).split(16))


def descend(
    net: Any, inputs: list[Any], epochs: int, rate: float, l2: float = 0
) -> None:
    optimizer = torch.optim.Adam(
        net.train().parameters(), rate, weight_decay=l2, fused=True
    )
    for batch in inputs * epochs:
        optimizer.zero_grad()
        torch.autograd.backward((net(batch) - 1).square().mean())
        optimizer.step()


def predict(net: Any, inputs: list[Any]) -> list[Any]:
    with torch.no_grad():
        return [net.eval()(batch) for batch in inputs]


def tuning(program: str, folder: Path, rounds: int, name: str, epochs: int) -> None:
    paths, net = draw(folder, 48, (224, 224), 6), network(name, folder)
    descend(net, batches(paths[:16]), 1, 1e-5)

    def peer() -> None:
        inputs = batches(paths)
        descend(net, inputs, epochs, 1e-5)
        predict(net, inputs)

    experiment = f"""nodes:
  {LOAD}
  net:
    type: train
    input: raw
    task: regression
    model: {{type: {name}, weights: net.safetensors}}
    optimizer: {{type: adam, learning_rate: 1e-5}}
    epochs: {epochs}
    batch_size: 16"""
    compare(
        f"Fine-tuning `{name}`, {3 * epochs} steps",
        partial(run, program, folder, experiment),
        partial(timed, peer),
        rounds,
    )


def frozen(program: str, folder: Path, rounds: int, name: str) -> None:
    paths, net = draw(folder, 64, (224, 224), 6), network(name, folder)
    net.fc = net.classifier = nn.Identity()
    predict(net, batches(paths[:16]))

    def peer() -> None:
        inputs = batches(paths)
        for rate, l2 in itertools.product(RATES, PENALTIES):
            features = predict(net, inputs)
            head = nn.Linear(features[0].shape[1], 1)
            descend(head, features, 20, rate, l2)
            predict(head, features)

    experiment = f"""sweep: {{rate: {list(RATES)}, l2: {list(PENALTIES)}}}
nodes:
  {LOAD}
  frozen: {{type: embed, input: raw, model: {{type: {name}, weights: net.safetensors}}}}
  net:
    type: train
    input: frozen
    task: regression
    model: {{type: mlp, hidden: []}}
    optimizer: {{type: adam, learning_rate: $rate}}
    l2: $l2
    epochs: 20
    batch_size: 16"""
    compare(
        f"12 heads on a frozen `{name}`",
        partial(run, program, folder, experiment),
        partial(timed, peer),
        rounds,
    )


def scale(program: str, folder: Path, _rounds: int) -> None:
    paths = draw(folder, 10, (3000, 2000), 20)
    for at in range(10, 4000):
        # Bytes after the end of a JPEG make it another file.
        content = Path(paths[at % 10]).read_bytes() + str(at).encode()
        (folder / "images" / f"{at % 10}_{at}.jpg").write_bytes(content)
    steps = "[grey, threshold, dilate, open, fill-holes, clear-border, close, {type: resize, width: 224}]"
    experiment = (
        f"nodes:\n  {LOAD}\n  masks: {{type: image, input: raw, steps: {steps}}}"
    )
    seconds, megabytes = run(program, folder, experiment)
    print(
        f"4,000 images of 3,000 × 2,000 through eight steps: {seconds:.0f} s, {megabytes:.0f} MB"
    )


CASES: dict[str, Callable[[str, Path, int], None]] = {
    "matching-small": partial(matching, count=200, size=(640, 480), radius=7),
    "matching-large": partial(matching, count=16, size=(3000, 2000), radius=22),
    **{f"frozen-{it}": partial(frozen, name=it) for it in ("mobilenet-v2", "resnet50")},
    **{f"tuning-{it}": partial(tuning, name=it, epochs=2) for it in NETWORKS},
    **{f"longer-{it}": partial(tuning, name=it, epochs=10) for it in NETWORKS},
    "scale": scale,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    known = f"any of {', '.join(CASES)}, or the start of their names; all by default"
    parser.add_argument("cases", nargs="*", default=[""], help=known)
    parser.add_argument("--labsweep", required=True, type=os.path.abspath)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print("| Work | labsweep | Peer | Ratio in each round |\n|---|---|---|---|")
    for name, case in CASES.items():
        if name.startswith(tuple(options.cases)):
            with tempfile.TemporaryDirectory() as folder:
                case(options.labsweep, Path(folder), options.rounds)


if __name__ == "__main__":
    main()
