"""Reads and writes the files that a `command` node exchanges with its program."""

import json
from pathlib import Path
from typing import Any

import pandas as pd


def job() -> Any:
    return json.loads(Path("job.json").read_text(encoding="utf-8"))


def features() -> pd.DataFrame:
    """A row for each sample. Series must be equally long, and each point becomes a column."""
    rows = pd.read_csv("input.csv", index_col="sample")
    if rows.index.is_unique:
        return rows
    return pd.DataFrame(
        rows.drop(columns="time").to_numpy().reshape(rows.index.nunique(), -1)
    )


def targets() -> pd.Series:
    """As text, so that a class may be named `1` or `NA`."""
    return pd.read_csv("targets.csv", dtype=str, keep_default_na=False)["target"]


def write(outputs: pd.DataFrame) -> None:
    outputs.set_axis(range(1, len(outputs) + 1)).to_csv(
        "output.csv", index_label="sample"
    )
