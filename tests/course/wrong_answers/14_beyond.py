WRONG = {
    "soft_weights": [
        lambda D: np.exp(-D) / np.exp(-D).sum(axis=1, keepdims=True),  # 0/0 for a far query
        lambda D: softmax(D, axis=1),  # the farthest weighs most
        lambda D: softmax(-D, axis=0),
        lambda D: (w := np.exp(D.min() - D)) / w.sum(axis=1, keepdims=True),  # one shift for all queries
    ],
    "scaled_knn": [
        lambda X, y, Q, scales, k: KNNRegressor(k, "manhattan").fit(X * scales, y).predict(Q * scales),
        lambda X, y, Q, scales, k: KNNRegressor(k, scale=None).fit(X * scales, y).predict(Q * scales),
        lambda X, y, Q, scales, k: KNNRegressor(k, "manhattan", scale=None).fit(X * scales, y).predict(Q),
    ],
    "pulled_gradient": [
        lambda theta, G, y, start, pull: gradient(theta, G, y) + pull * (theta - start) / len(y),
        lambda theta, G, y, start, pull: gradient(theta, G, y) + 2 * pull * (theta - start),
        lambda theta, G, y, start, pull: gradient(theta, G, y) + 2 * pull * theta / len(y),
    ],
}
