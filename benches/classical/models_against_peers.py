"""Times fitting and then predicting, in labsweep's libraries and their peers, in turn.

The data is simulated and already in memory. Both sides are held to the same cores, and
each first warms up on a few samples. Where there are several peers, or several settings
of one, the fastest counts. A score is accuracy or R² on the held-out samples.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn import ensemble, metrics, neighbors, neural_network, svm
from threadpoolctl import threadpool_limits

Array: TypeAlias = NDArray[Any]
Settings = dict[str, Any]


@dataclass(frozen=True)
class Case:
    model: Settings
    train: int
    test: int
    features: int
    classes: int  # 0 in regression
    channels: int = 1
    epochs: int = 1
    batch_size: int = 1
    optimizer: str = "adam"


SVM, FOREST, KNN = {"type": "svm"}, {"type": "forest"}, {"type": "knn"}
ROCKET = {"type": "minirocket"}


def mlp(*hidden: int) -> Settings:
    return {"type": "mlp", "hidden": list(hidden)}


CASES = {
    "svm-small": Case(SVM, 200, 100, 20, 2),
    "svm-wide": Case(SVM, 416, 178, 4096, 2),
    "svm-classes": Case(SVM | {"c": 100}, 310, 77, 250, 13),
    "svm-long": Case(SVM, 8000, 2000, 8, 7),
    "svm-large": Case(SVM, 5000, 1000, 200, 2),
    "svm-linear": Case(SVM | {"kernel": "linear"}, 3000, 1000, 30, 2),
    "svm-regression": Case(SVM | {"c": 10}, 6000, 2000, 12, 0),
    "forest-small": Case(FOREST, 200, 100, 20, 2),
    "forest-wide": Case(FOREST, 416, 178, 4096, 2),
    "forest-long": Case(FOREST | {"trees": 20}, 73_500, 31_500, 8, 7),
    "forest-regression": Case(FOREST, 3000, 1000, 18, 0),
    "knn-small": Case(KNN, 200, 100, 20, 2),
    "knn-wide": Case(KNN, 416, 178, 4096, 2),
    "knn-long": Case(KNN, 73_500, 31_500, 8, 7),
    "knn-large": Case(KNN, 20_000, 5000, 100, 0),
    "minirocket-small": Case(ROCKET, 100, 100, 96, 2),
    "minirocket-medium": Case(ROCKET, 310, 77, 250, 13),
    "minirocket-channels": Case(ROCKET, 200, 200, 3000, 4, channels=6),
    "minirocket-large": Case(ROCKET, 2000, 1000, 500, 5),
    "mlp-small": Case(mlp(20, 20), 500, 200, 8, 7, epochs=50, batch_size=32),
    "mlp-impedance": Case(
        mlp(100, 80, 60, 50, 20, 10), 73_500, 31_500, 8, 7, epochs=3, batch_size=200
    ),
    "mlp-spectra": Case(
        mlp(100, 50), 416, 178, 4096, 2, epochs=30, batch_size=32, optimizer="sgdm"
    ),
    "mlp-features": Case(
        mlp(100, 50), 416, 178, 83, 2, epochs=30, batch_size=32, optimizer="sgdm"
    ),
}


def simulate(case: Case, seed: int) -> tuple[Array, Array]:
    """Overlapping classes in six latent factors, mixed into noisy, z-scored features."""
    random, count = np.random.default_rng(seed), case.train + case.test
    latent = random.normal(size=(count, 6))
    y: Array = np.sin(2 * latent[:, 0]) + latent[:, 1] * latent[:, 2] + latent[:, 3]
    if case.classes:
        y = np.arange(count) % case.classes
        latent += random.normal(0, 0.8, (case.classes, 6))[y]
    x = latent @ random.normal(size=(6, case.features))
    x += random.normal(size=x.shape)
    return (x - x.mean(axis=0)) / x.std(axis=0), y


class TorchMlp:
    def __init__(self, case: Case) -> None:
        self.case = case

    def fit(self, x: Array, y: Array) -> None:
        import torch
        from torch import nn

        case = self.case
        widths = [case.features, *case.model["hidden"], case.classes]
        layers = map(nn.Linear, widths, widths[1:])
        self.net = nn.Sequential(*[m for d in layers for m in (d, nn.ReLU())][:-1])
        optimizer: torch.optim.Optimizer
        if case.optimizer == "adam":
            optimizer = torch.optim.Adam(self.net.parameters(), 0.001, fused=True)
        else:
            optimizer = torch.optim.SGD(self.net.parameters(), 0.001, 0.9, fused=True)
        rows, classes = torch.from_numpy(x), torch.from_numpy(y)
        torch.set_flush_denormal(True)
        for _ in range(case.epochs):
            for batch in torch.split(torch.randperm(len(x)), case.batch_size):
                optimizer.zero_grad()
                outputs = self.net(rows[batch])
                loss = nn.functional.cross_entropy(outputs, classes[batch])
                torch.autograd.backward(loss)
                optimizer.step()

    def predict(self, x: Array) -> Array:
        import torch

        with torch.inference_mode():
            return np.asarray(self.net(torch.from_numpy(x)).argmax(dim=1))


def peers(case: Case, x: Array, cores: int) -> Iterator[tuple[str, Any, Array]]:
    """Each peer's name and estimator, and the data in the form that suits it best."""
    model, single = case.model, x.astype(np.float32)
    if model["type"] == "svm":
        kind = svm.SVC if case.classes else svm.SVR
        kernel, c = model.get("kernel", "rbf"), model.get("c", 1)
        yield "scikit-learn", kind(kernel=kernel, C=c, cache_size=1000), x
    elif model["type"] == "forest":
        kinds = ensemble.RandomForestRegressor, ensemble.RandomForestClassifier
        for jobs in {1, cores}:
            forest = kinds[case.classes > 0](model.get("trees", 100), n_jobs=jobs)
            yield "scikit-learn", forest, single
    elif model["type"] == "knn":
        kinds = neighbors.KNeighborsRegressor, neighbors.KNeighborsClassifier
        for jobs in {1, cores}:
            yield "scikit-learn", kinds[case.classes > 0](n_jobs=jobs), x
    elif model["type"] == "minirocket":
        from aeon.classification.convolution_based import MiniRocketClassifier

        series = single.reshape(len(x), -1, case.channels).transpose(0, 2, 1).copy()
        yield "aeon", MiniRocketClassifier(n_jobs=cores), series
    else:
        import torch

        torch.set_num_threads(cores)
        yield "PyTorch", TorchMlp(case), single
        yield (
            "scikit-learn",
            neural_network.MLPClassifier(
                model["hidden"],
                solver="adam" if case.optimizer == "adam" else "sgd",
                batch_size=case.batch_size,
                max_iter=case.epochs,
                n_iter_no_change=case.epochs,
                nesterovs_momentum=False,
            ),
            single,
        )


def time_peers(case: Case, x: Array, y: Array, cores: int) -> tuple[float, str, Array]:
    results = []
    for name, estimator, data in peers(case, x, cores):
        with threadpool_limits(cores):
            start = time.perf_counter()
            estimator.fit(data[: case.train], y[: case.train])
            predicted = estimator.predict(data[case.train :])
            results.append((time.perf_counter() - start, name, predicted))
    return min(results, key=lambda result: result[0])


def time_labsweep(
    case: Case, x: Array, y: Array, timer: "subprocess.Popen[str]"
) -> tuple[float, Array]:
    assert timer.stdin and timer.stdout
    with tempfile.TemporaryDirectory() as folder:
        x[: case.train].tofile(f"{folder}/train")
        x[case.train :].tofile(f"{folder}/test")
        y[: case.train].astype(float).tofile(f"{folder}/targets")
        optimizer = {"type": case.optimizer, "learning_rate": 0.001}
        job = vars(case) | {"folder": folder, "optimizer": optimizer}
        # The peers' idle threads spin for a while before they leave the cores.
        time.sleep(0.2)
        print(json.dumps(job), file=timer.stdin, flush=True)
        seconds = float(timer.stdout.readline())
        outputs = np.fromfile(f"{folder}/outputs").reshape(case.test, -1)
    return seconds, outputs.argmax(axis=1) if case.classes else outputs[:, 0]


def compare(case: Case, rounds: int, cores: int, timer: "subprocess.Popen[str]") -> str:
    few = replace(case, train=60, test=20, epochs=1)
    time_labsweep(few, *simulate(few, 0), timer)
    time_peers(few, *simulate(few, 0), cores)
    score = metrics.accuracy_score if case.classes else metrics.r2_score
    rows = []
    for seed in range(rounds):
        x, y = simulate(case, seed)
        ours, own_answers = time_labsweep(case, x, y, timer)
        theirs, peer, answers = time_peers(case, x, y, cores)
        scores = [score(y[case.train :], it) for it in (own_answers, answers)]
        rows.append((ours * 1e3, theirs * 1e3, theirs / ours, *scores))
    ours, theirs, ratio, own_score, peer_score = map(statistics.median, zip(*rows))
    each = " ".join(f"{row[2]:.1f}" for row in rows)
    times = f"{ours:9.2f} ms{theirs:10.2f} ms{ratio:7.1f}x"
    return f"{times}  {own_score:.3f} {peer_score:.3f}  {peer:13}{each}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    known = f"any of {', '.join(CASES)}, or the start of their names; all by default"
    parser.add_argument("cases", nargs="*", default=[""], help=known)
    parser.add_argument("--timer", type=Path, required=True, help="the built example")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cores", type=int, default=1)
    options = parser.parse_args()
    names = [name for name in CASES if name.startswith(tuple(options.cases))]
    if not names:
        parser.error(f"no case has such a name: name {known}")
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.cores])
    warnings.simplefilter("ignore")

    print(f"{options.cores} cores, medians of {options.rounds} rounds")
    print(f"{'':20}{'labsweep':>12}{'peer':>13}{'ratio':>8}  {'scores':26}each round")
    command, pipe = [str(options.timer), str(options.cores)], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as timer:
        for name in names:
            row = compare(CASES[name], options.rounds, options.cores, timer)
            print(f"{name:20}{row}", flush=True)


if __name__ == "__main__":
    main()
