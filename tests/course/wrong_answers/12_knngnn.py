def probabilities(scores):
    return np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)


def never_undone(rule, targets):
    weights = []
    for j in range(len(targets)):
        before = rule(targets)
        targets[j] += 0.001
        weights.append((rule(targets) - before) / 0.001)
    return weights


WRONG = {
    "cross_entropy": [
        lambda scores, classes: -np.log(probabilities(scores).min(axis=1)).mean(),
        lambda scores, classes: -np.log(probabilities(scores).max(axis=1)).mean(),
        lambda scores, classes: -np.log(probabilities(scores)[np.arange(len(classes)), classes]).mean(),
        lambda scores, classes: len(classes) * cross_entropy_solution(scores, classes),
    ],
    "effective_weights": [
        lambda rule, targets: np.full(len(targets), 1 / len(targets)),
        lambda rule, targets: 0.001 * effective_weights_solution(rule, targets),
        lambda rule, targets: np.abs(effective_weights_solution(rule, targets)),
        never_undone,
    ],
    "share_outside": [
        lambda predictions, targets: np.mean((predictions < targets.min()) | (predictions > targets.max())),
        lambda predictions, targets: np.mean(
            (predictions <= targets.min(axis=1)) | (predictions >= targets.max(axis=1))
        ),
        lambda predictions, targets: np.mean(predictions > targets.max(axis=1)),
    ],
}
