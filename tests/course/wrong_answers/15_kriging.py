WRONG = {
    "total_weight": [
        lambda m, s, noise: s / (m + noise),  # the weight of one copy
        lambda m, s, noise: m * s / (1 + noise),  # as if the copies were unrelated
        lambda m, s, noise: s / (1 + noise),
    ],
    "line_weights": [
        lambda p: rough(np.abs(p)) / rough(np.abs(p)).sum(),  # the soft vote
        lambda p: kriging_weights(rough(np.abs(p[:, None] - p)), rough(p)),  # signed distances
        lambda p: kriging_weights(smooth(np.abs(p[:, None] - p)), smooth(np.abs(p))),
    ],
    "variances": [
        lambda K, k0, noise: 1 - np.sum(kriging_weights(K, k0) * k0, axis=1),  # without the site's noise
        lambda K, k0, noise: 1 + noise - np.sum(kriging_weights(K, k0) * k0),  # all sites in one sum
        lambda K, k0, noise: 1 + noise - np.sum(kriging_weights(K, k0), axis=1),
    ],
}
