"""Write a small saved model, and its outputs: python tests/saved_models/regenerate.py [ESTIMATOR ...]

These files stand for the ones that users already have. Write one for a new estimator, and all of them only
with a new format version. The folders of released versions never change.
"""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from estimators import ESTIMATORS, make, outputs, untidy

from knn_tutorial._model.storage import FORMAT_VERSION

FOLDER = Path(__file__).parent / str(FORMAT_VERSION)


def write(folder, names, **params):
    folder.mkdir(exist_ok=True)
    record = folder / "expected.json"
    expected = json.loads(record.read_text()) if record.exists() else {}
    for name in names:
        model = make(name, **params).fit(*untidy(name)).add(*untidy(name, 5, seed=2))
        model.save(folder / f"{name}.knn")
        expected[name] = outputs(model, untidy(name, 8, seed=1)[0]).tolist()
    record.write_text(json.dumps(expected) + "\n")


write(FOLDER, sys.argv[1:] or ESTIMATORS)
if not sys.argv[1:]:
    write(FOLDER / "learned_metric", ["KNNClassifier", "KNNRegressor", "KNNGNNRegressor"], metric="learned")
