WRONG = {
    "mae": [
        lambda y, y_hat: abs((y - y_hat).mean()),  # the misses cancel first
        lambda y, y_hat: np.median(np.abs(y - y_hat)),
        lambda y, y_hat: np.abs(y - y_hat).sum(),
    ],
    "r2_from_rmse": [
        lambda y, error: 1 - error / y.std(),  # not squared
        lambda y, error: 1 - error**2 / y.var(ddof=1),
        lambda y, error: max(0, 1 - error**2 / y.var()),  # R² can be negative
    ],
    "log_loss_of_table": [
        lambda y, P: -np.log(P.max(axis=1)).mean(),  # the predicted class
        lambda y, P: -np.log(P.min(axis=1)).mean(),
        lambda y, P: -np.log(P[:, y]).mean(),  # every row with every class
        lambda y, P: -np.log(P[np.arange(len(y)), y].mean()),
    ],
    "threshold_for_recall": [
        lambda y, p, at_least: 1 - at_least,
        lambda y, p, at_least: min(t for t in p if recall(y, p >= t) >= at_least),
        lambda y, p, at_least: max(t for t in p if recall(y, p >= t) > at_least),
        lambda y, p, at_least: np.quantile(p[y], 1 - at_least),
    ],
}
