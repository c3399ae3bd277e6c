def least(distances, skip_self=True):
    if skip_self:
        np.fill_diagonal(distances, np.inf)
    return tuple(sorted(np.unravel_index(distances.argmin(), distances.shape)))


WRONG = {
    "mean_pool": [
        lambda states, mask: states.mean(axis=1),  # the padding counts
        lambda states, mask: (states * mask[:, :, None]).mean(axis=1),  # divided by the padded length
        lambda states, mask: (states * mask[:, :, None]).sum(axis=1) / mask.sum(),  # by all texts' tokens
    ],
    "mean_reciprocal_rank": [
        lambda is_right: np.mean(1 / (is_right.argmax(axis=1) + 1)),  # a miss scores 1
        lambda is_right: 1 / np.mean(is_right.argmax(axis=1) + 1),  # one over the mean
        lambda is_right: (is_right / np.arange(1, is_right.shape[1] + 1)).sum(axis=1).mean(),  # every hit
    ],
    "closest_pair": [
        lambda rows: least(pairwise(rows)),  # Euclidean
        lambda rows: least(-rows @ rows.T),  # the dot product
        lambda rows: least(pairwise(rows, metric="cosine"), skip_self=False),  # a row with itself
    ],
}
