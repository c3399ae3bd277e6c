def sorted_distances(query, X):
    return np.sort(np.linalg.norm(X - query, axis=1))


WRONG = {
    "density_in_the_plane": [
        lambda query, X, k: k / (len(X) * np.pi * sorted_distances(query, X)[k - 1] ** 2),  # counts the edge
        lambda query, X, k: (k - 1) / (len(X) * np.pi * sorted_distances(query, X)[k] ** 2),  # one too far
        lambda query, X, k: (k - 1) / (len(X) * 2 * sorted_distances(query, X)[k - 1]),  # a width
    ],
    "oddest_row": [
        lambda X: X[:, 0].argmax(),  # the longest fish
        lambda X: np.linalg.norm(X - X.mean(axis=0), axis=1).argmax(),  # the farthest from the mean
        lambda X: np.argmax(KNNDensity(5).fit(X).score_samples()),  # the least odd
    ],
    "probabilities_elsewhere": [
        lambda k_j, N_j, shares: k_j * shares / (k_j @ shares),  # keeps the old prior too
        lambda k_j, N_j, shares: k_j / N_j * shares,  # does not add up to 1
        lambda k_j, N_j, shares: shares,
    ],
}
