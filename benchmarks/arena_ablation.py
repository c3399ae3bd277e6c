"""A fitted learned model without one of its ingredients. The shares of the other parts are fitted again."""

import copy
from dataclasses import replace

import numpy as np
from arena_tasks import Task
from scipy.special import softmax

from knn_tutorial._space.training import Sample
from knn_tutorial.learned._blend import SHARES, Blend
from knn_tutorial.learned._trees import prior_scores

DROPPED = {
    "everything": [],
    "without the rough kernel": ["rough"],
    "without the smooth kernel": ["smooth"],
    "without neighbors": ["rough", "smooth"],
    "without the deep trees": ["deep trees"],
    "without the shallow trees": ["shallow trees"],
    "without trees": ["deep trees", "shallow trees"],
}


def _errors(model, task: Task, dropped: dict[str, list[str]]) -> dict[str, float]:
    """The test error without each list of parts. The parts' opinions are worked out once."""
    rows, labels = model.rows_, model.rule_.parts.labels
    n_classes = len(labels.mean) * labels.classify
    sample = Sample.of(rows.numbers, model.encoder_.mismatch_, rows.targets, n_classes, None, rows.groups)
    held, held_scores = model._held_out_scores(np.random.default_rng(0))
    scores = model._part_scores(model._numbers(task.X[task.is_test]))
    errors = {}
    for name, parts in dropped.items():
        usual = Blend.usual(
            np.array([SHARES[part] * (part not in parts) for part in SHARES]), prior_scores(sample)
        )
        blend = usual.fitted(held_scores, labels(rows.targets[held]), sample.counts[held], labels)
        total = blend(scores)
        errors[name] = task.error(
            softmax(total, 1) if task.classify else labels.mean + labels.unit * total[:, 0]
        )
    return errors


def _with(model, **changes):
    changed = copy.copy(model)
    changed.rule_ = replace(model.rule_, parts=replace(model.rule_.parts, **changes))
    changed.cache_ = {}
    changed.index_ = changed._make_index()
    return changed


def ablations(model, task: Task) -> dict[str, float]:
    space, rng = model.rule_.parts.space, np.random.default_rng(0)
    kernels = [type(k)(space.features, k.starting_weights(space.features, rng)) for k in space.kernels]
    untrained = _with(model, space=replace(space, kernels=kernels, spreads=[1.0, 1.0]))
    return (
        _errors(model, task, DROPPED)
        | _errors(_with(model, trends=0 * model.rule_.parts.trends), task, {"without the trend": ["trend"]})
        | _errors(untrained, task, {"without learning the distance": []})
    )
