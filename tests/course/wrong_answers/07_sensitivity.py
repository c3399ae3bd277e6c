def bunch_sizes(points):
    return (pairwise(points) <= 0.5).sum(axis=1)


WRONG = {
    "tune_one_at_a_time": [
        lambda error: error.idxmin(),  # tries every combination
        lambda error: ("euclidean", "uniform", error["euclidean", "uniform"].idxmin()),  # stops after k
        lambda error: ("manhattan", "distance", KS[1]),
    ],
    "dudani": [
        lambda D: (D.max() - D) / np.ptp(D),  # no axis
        lambda D: 1 - D / D[:, -1:],  # the nearest does not get 1
        lambda D: np.tile(np.linspace(1, 0, D.shape[1]), (len(D), 1)),  # by rank
    ],
    "shared_vote": [
        lambda points, targets: targets.mean(),
        lambda points, targets: (targets / bunch_sizes(points)).mean(),  # divides by k
        lambda points, targets: np.average(targets, weights=bunch_sizes(points)),
    ],
}
