def largest_k_within(scores, margin):
    mean = by_split(scores).mean(axis=1)
    return mean.index[mean <= mean.min() + margin].max()


def fold_errors(X, y, **settings):
    return sweep_k(X, y, [1], task="regression", **settings)["rmse"]


WRONG = {
    "weighted_for_every_k": [
        lambda D, y: (y / D).cumsum(axis=1) / np.arange(1, D.shape[1] + 1),  # divides by k
        lambda D, y: (y / D).cumsum(axis=1) / (1 / D).sum(axis=1, keepdims=True),
        lambda D, y: ((y / D).cumsum() / (1 / D).cumsum()).reshape(D.shape),  # no axis
    ],
    "one_standard_error_k": [
        lambda scores: largest_k_within(scores, 0),  # the best k
        lambda scores: largest_k_within(scores, by_split(scores).iloc[0].std()),  # a standard deviation
        lambda scores: 5,
    ],
    "rmse_on_new_patients": [
        lambda X, y, patient: fold_errors(X, y).mean(),  # the visits are not exact copies
        lambda X, y, patient: fold_errors(X, y, groups=patient).min(),
        lambda X, y, patient: 4.4,
    ],
}
