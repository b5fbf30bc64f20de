"""Gradient boosting from scikit-learn, as a model for labsweep."""

import pickle
import sys
from pathlib import Path

import exchange
import pandas as pd
from sklearn.ensemble import GradientBoostingClassifier

STATE = Path("state/model.pickle")

if sys.argv[1] == "fit":
    job = exchange.job()
    model = GradientBoostingClassifier(random_state=job["seed"], **job["params"])
    STATE.write_bytes(pickle.dumps(model.fit(exchange.features(), exchange.targets())))
else:
    model = pickle.loads(STATE.read_bytes())
    headings = [f"p({name})" for name in model.classes_]
    exchange.write(
        pd.DataFrame(model.predict_proba(exchange.features()), columns=headings)
    )
