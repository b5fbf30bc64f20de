"""Times the same sweeps in labsweep and in PyTorch, in turn, on simulated series.

Each point trains a network and then predicts every sample. labsweep is timed as a whole
process on an empty cache. PyTorch is timed without its start-up or the reading of data:
f32, denormals flushed, the fused optimizer, and one single-threaded process a core with
the largest points first. A sweep of one point gets a thread for each core instead.
"""

import argparse
import json
import multiprocessing
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass, replace
from multiprocessing.synchronize import Barrier
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

CLASSES = 6
RATE = 0.005
L2 = 0.01
DROP_FACTOR, DROP_EVERY = 0.2, 5

Model = dict[str, Any]


@dataclass(frozen=True)
class Sweep:
    about: str
    models: list[Model]
    epochs: int
    optimizers: tuple[str, ...] = ("adam",)
    train: int = 100
    test: int = 20
    steps: int = 300
    batch: int = 20

    def points(self) -> list[tuple[Model, str]]:
        return [(m, o) for m in self.models for o in self.optimizers]


def both_ways(kind: str, sizes: range | list[int]) -> list[Model]:
    """Largest first."""
    models: list[Model] = [
        {"type": kind, "hidden": hidden, "bidirectional": both}
        for hidden in sizes
        for both in (False, True)
    ]
    return sorted(models, key=lambda m: -(m["hidden"] ** 2) * (1 + m["bidirectional"]))


ALL_OPTIMIZERS = ("adam", "rmsprop", "sgdm")
ODD = both_ways("lstm", [37, 91, 173, 241])
SWEEPS = {
    "grid": Sweep("LSTM, BiLSTM, 50 to 500", both_ways("lstm", range(50, 501, 50)), 2),
    "small": Sweep("LSTM, BiLSTM, 50", both_ways("lstm", [50]), 20, ALL_OPTIMIZERS),
    "gru": Sweep("GRU, BiGRU, 50 to 200", both_ways("gru", range(50, 201, 50)), 3),
    "batch-1": Sweep("odd sizes, batch 1", ODD, 2, steps=77, batch=1),
    "batch-7": Sweep("odd sizes, batch 7", ODD, 6, steps=77, batch=7),
    "batch-256": Sweep("odd sizes, batch 256", ODD, 2, train=512, steps=77, batch=256),
    "single": Sweep(
        "one GRU, 3 layers of 500",
        [{"type": "gru", "hidden": 500, "layers": 3}],
        epochs=3,
        train=512,
        steps=10,
        batch=32,
    ),
    "mlp": Sweep(
        "MLP of six layers",
        [{"type": "mlp", "hidden": [100, 80, 60, 50, 20, 10]}],
        epochs=20,
        optimizers=("adam", "sgdm"),
        train=73_500,
        steps=8,
        batch=200,
    ),
}


def simulate(sweep: Sweep) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """Noisy responses whose height and speed depend on the class, z-scored."""
    random = np.random.default_rng(0)
    classes = np.arange(sweep.train + sweep.test) % CLASSES
    level, moments = 1.0 + classes[:, None], np.linspace(0, 1, sweep.steps)
    curves = level * (1 - np.exp(-level * moments))
    curves += random.normal(0, 0.3, curves.shape)
    return ((curves - curves.mean()) / curves.std()).astype(np.float32), classes


class Net:
    def __init__(self, model: Model, steps: int) -> None:
        self.recurrent: nn.RNNBase | None = None
        if model["type"] == "mlp":
            widths = [steps, *model["hidden"], CLASSES]
        else:
            both = model.get("bidirectional", False)
            kind = nn.LSTM if model["type"] == "lstm" else nn.GRU
            depth = model.get("layers", 1)
            self.recurrent = kind(1, model["hidden"], depth, bidirectional=both)
            widths = [model["hidden"] * (1 + both), CLASSES]
        layers = map(nn.Linear, widths, widths[1:])
        self.dense = nn.Sequential(*[m for d in layers for m in (d, nn.ReLU())][:-1])

    def __call__(self, series: Tensor) -> Tensor:
        if self.recurrent is not None:
            _, last = self.recurrent(series.T.contiguous()[..., None])
            last = last[0] if isinstance(last, tuple) else last
            series = torch.cat(list(last[-1 - self.recurrent.bidirectional :]), dim=1)
        outputs: Tensor = self.dense(series)
        return outputs


def make_optimizer(name: str, net: Net) -> torch.optim.Optimizer:
    parameters = [
        *net.dense.parameters(),
        *(net.recurrent or nn.Identity()).parameters(),
    ]
    groups: list[dict[str, Any]] = [
        {"params": [p for p in parameters if p.dim() == 2], "weight_decay": L2},
        {"params": [p for p in parameters if p.dim() == 1]},
    ]
    if name == "adam":
        return torch.optim.Adam(groups, RATE, fused=True)
    if name == "sgdm":
        return torch.optim.SGD(groups, RATE, momentum=0.9, fused=True)
    # RMSprop has no fused form.
    return torch.optim.RMSprop(groups, RATE, alpha=0.9, foreach=True)


class Worker:
    """The state of one PyTorch process."""

    sweep: Sweep
    series: Tensor
    classes: Tensor

    @classmethod
    def start(cls, sweep: Sweep, threads: int, ready: Barrier) -> None:
        torch.set_flush_denormal(True)
        torch.set_num_threads(threads)
        cls.series, cls.classes = map(torch.from_numpy, simulate(sweep))
        cls.sweep = replace(sweep, epochs=1, train=sweep.batch, test=0)
        for optimizer in sweep.optimizers:
            cls.train((sweep.models[-1], optimizer))
        cls.sweep = sweep
        ready.wait()

    @classmethod
    def train(cls, point: tuple[Model, str]) -> None:
        sweep, series, classes = cls.sweep, cls.series, cls.classes
        net = Net(point[0], sweep.steps)
        optimizer = make_optimizer(point[1], net)
        schedule = torch.optim.lr_scheduler.StepLR(optimizer, DROP_EVERY, DROP_FACTOR)
        for _ in range(sweep.epochs):
            for batch in torch.randperm(sweep.train).tensor_split(
                list(range(sweep.batch, sweep.train, sweep.batch))
            ):
                optimizer.zero_grad()
                loss = nn.functional.cross_entropy(net(series[batch]), classes[batch])
                torch.autograd.backward(loss)
                optimizer.step()
            schedule.step()
        with torch.inference_mode():
            net(series[: sweep.train + sweep.test]).softmax(dim=1)


def time_pytorch(sweep: Sweep, cores: int) -> float:
    processes, threads = (cores, 1) if len(sweep.points()) > 1 else (1, cores)
    context = multiprocessing.get_context("spawn")
    ready = context.Barrier(processes + 1)
    with context.Pool(processes, Worker.start, (sweep, threads, ready)) as pool:
        ready.wait(timeout=300)
        start = time.perf_counter()
        pool.map(Worker.train, sweep.points(), chunksize=1)
        return time.perf_counter() - start


def write_experiment(sweep: Sweep, folder: Path) -> None:
    rows = np.column_stack(simulate(sweep)[::-1])
    np.savetxt(folder / "train.csv", rows[: sweep.train], "%.7g", ",")
    np.savetxt(folder / "test.csv", rows[sweep.train :], "%.7g", ",")
    optimizers = {o: {"type": o, "learning_rate": RATE} for o in sweep.optimizers}
    experiment = {
        "name": "sweep",
        "sweep": {
            "model": {"cases": {f"m{i}": m for i, m in enumerate(sweep.models)}},
            "optimizer": {"cases": optimizers},
        },
        "nodes": {
            "raw": {
                "type": "load",
                "path": {"train": "train.csv", "test": "test.csv"},
                "as": "series",
                "layout": "rows",
                "header": False,
                "target": 1,
                "group": "none",
                "simulated": True,
            },
            "net": {
                "type": "train",
                "input": "raw",
                "task": "classification",
                "model": "$model",
                "optimizer": "$optimizer",
                "schedule": {"drop_factor": DROP_FACTOR, "drop_every": DROP_EVERY},
                "l2": L2,
                "epochs": sweep.epochs,
                "batch_size": sweep.batch,
            },
            "scores": {"type": "evaluate", "input": "net", "metrics": ["accuracy"]},
        },
    }
    (folder / "sweep.yaml").write_text(json.dumps(experiment, indent=1))


def time_labsweep(sweep: Sweep, cores: int, binary: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        write_experiment(sweep, Path(folder))
        command = [str(binary), "run", f"{folder}/sweep.yaml", f"-j{cores}", "--json"]
        start = time.perf_counter()
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - start
    if run.returncode != 0:
        raise SystemExit(f"labsweep failed:\n{run.stderr}")
    if json.loads(run.stdout)["nodes"]["net"]["ran"] != len(sweep.points()):
        raise SystemExit(f"labsweep did not train every point:\n{run.stdout}")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    known = f"any of {', '.join(SWEEPS)}; all by default"
    parser.add_argument("sweeps", nargs="*", default=list(SWEEPS), help=known)
    parser.add_argument("--labsweep", type=Path, required=True, help="the binary")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cores", type=int, default=os.cpu_count())
    parser.add_argument("--avx2", action="store_true", help="hold both sides to AVX2")
    options = parser.parse_args()
    if unknown := set(options.sweeps) - set(SWEEPS):
        parser.error(f"no sweep is named {unknown.pop()}: name {known}")
    if options.avx2:
        os.environ["LABSWEEP_SIMD"] = os.environ["ATEN_CPU_CAPABILITY"] = "avx2"
        os.environ["ONEDNN_MAX_CPU_ISA"] = os.environ["MKL_ENABLE_INSTRUCTIONS"] = (
            "AVX2"
        )

    cores = options.cores
    print(f"PyTorch {torch.__version__}, {cores} cores, medians of {options.rounds}")
    print(f"{'':38}{'labsweep':>9}{'PyTorch':>10}{'ratio':>8}  in each round")
    for name in options.sweeps:
        sweep = SWEEPS[name]
        ours, theirs = [], []
        for _ in range(options.rounds):
            ours.append(time_labsweep(sweep, cores, options.labsweep))
            theirs.append(time_pytorch(sweep, cores))
        ratios = [b / a for a, b in zip(ours, theirs, strict=True)]
        a, b, ratio = map(statistics.median, (ours, theirs, ratios))
        each = " ".join(f"{r:.2f}" for r in ratios)
        row = f"{name:11}{sweep.about:27}{a:7.2f} s{b:8.2f} s{ratio:7.2f}x  {each}"
        print(row, flush=True)


if __name__ == "__main__":
    main()
