WRONG = {
    "bell": [
        lambda D: np.exp((-D / 300) ** 2),  # the sign is squared too
        lambda D: np.exp(-D / 300),
        lambda D: np.exp(-(D**2) / 300),
    ],
    "leave_one_out": [
        lambda X, y, k: [rule(D[D > 0], y[D > 0], k, uniform) for D in pairwise(X)],  # drops duplicates
        lambda X, y, k: [rule(D, y, k, uniform) for D in pairwise(X)],  # leaves nothing out
        lambda X, y, k: y[np.argsort(pairwise(X), kind="stable")[:, 1 : k + 1]].mean(axis=1),
    ],
    "balancing_weights": [
        lambda labels: 1 / np.unique(labels, return_counts=True)[1],  # one for each class
        lambda labels: (labels[:, None] == labels).sum(axis=1),  # favors the common class
        lambda labels: 1 / (labels[:, None] == labels).mean(axis=1),
    ],
}
