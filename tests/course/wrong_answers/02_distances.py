WRONG = {
    "chebyshev": [
        lambda a, b: (a - b).max(),  # keeps the signs
        lambda a, b: abs((b - a).max()),
        lambda a, b: np.abs(a - b).min(),
    ],
    "rescale": [
        lambda X: X / np.ptp(X, axis=0),  # adds the gaps instead of averaging them
        lambda X: X / (X.shape[1] * X.max(axis=0)),
        lambda X: X / (X.shape[1] * np.ptp(X)),  # one range for all columns
        lambda X: X / (2 * np.ptp(X, axis=0)),  # right for two columns only
    ],
    "correlation_distance": [
        cosine,  # not centered
        lambda a, b: np.corrcoef(a, b)[0, 1],  # a similarity
        lambda a, b: 1 - abs(np.corrcoef(a, b)[0, 1]),
    ],
}
