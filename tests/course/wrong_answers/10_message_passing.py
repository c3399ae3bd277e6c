def candidate_of(h, m, C):
    return np.tanh(np.concatenate([h, m]) @ C)


def gate_of(h, m, G):
    return 1 / (1 + np.exp(-np.concatenate([h, m]) @ G))


def never_resets(losses, patience):
    best, stale = 0, 0
    for epoch, value in enumerate(losses[1:], 1):
        if value < losses[best]:
            best = epoch
        elif (stale := stale + 1) == patience:
            break
    return epoch + 1, best + 1


WRONG = {
    "gated_update": [
        lambda h, m, G, C: (h + candidate_of(h, m, C)) / 2,
        lambda h, m, G, C: (1 - gate_of(h, m, G)) * h + gate_of(h, m, G) * candidate_of(h, m, C),
        lambda h, m, G, C: gate_of(h, m, G) * h + (1 - gate_of(h, m, G)) * m,
    ],
    "count_weights": [
        lambda d, p, steps: model.count_params(),
        lambda d, p, steps: count_weights_solution(d, p, 3),
        lambda d, p, steps: count_weights_solution(d, p, steps) - p * p,  # no bias in the matrices
    ],
    "early_stop": [
        lambda losses, patience: (len(losses), np.argmin(losses) + 1),
        lambda losses, patience: (min(np.argmin(losses) + 1 + patience, len(losses)), np.argmin(losses) + 1),
        never_resets,
    ],
}
