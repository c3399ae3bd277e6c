def radius_ratio(X):
    distances, _ = NeighborIndex(X).query(None, 20)
    return np.median(distances[:, 19] / distances[:, 9])


WRONG = {
    "floor_and_limit": [
        lambda P: (P.min(axis=1).mean(), 1 - (P**2).sum(axis=1).mean()),  # right for two classes only
        lambda P: (1 - P.max(axis=1).mean(), (2 * P.max(axis=1) * (1 - P.max(axis=1))).mean()),
        lambda P: (1 - P.max(), 1 - (P**2).sum()),  # no axis
    ],
    "effective_k": [
        len,
        lambda w: w.sum() / w.max(),
        lambda w: ((w / w.sum()) ** 2).sum(),  # the variance
    ],
    "intrinsic_dimension": [
        lambda X: X.shape[1],
        lambda X: np.log2(radius_ratio(X)),  # 1/d
        lambda X: 1 / np.log(radius_ratio(X)),
    ],
}
