def damped(slope, theta, rate, momentum, steps):
    velocity = 0
    for _ in range(steps):
        velocity = momentum * velocity - (1 - momentum) * rate * slope(theta)
        theta = theta + velocity
    return theta


def exponential_with(last_link):
    def answer(theta):
        s = -D / np.exp(theta)
        w = softmax(s, axis=1)
        y_hat = (w * y_others).sum(axis=1)
        d_s = 2 * (y_hat - y)[:, None] / N * w * (y_others - y_hat[:, None])
        return np.sum(d_s * last_link(s, np.exp(theta)))

    return answer


def stack(hidden, last):
    def answer(d, sizes):
        layers = [keras.layers.Dense(units, hidden) for units in sizes]
        return keras.Sequential([keras.Input((d,)), *layers, keras.layers.Dense(1, last)])

    return answer


WRONG = {
    "descend_with_momentum": [
        lambda slope, theta, rate, momentum, steps: descend(slope, theta, rate, steps)[-1],
        damped,
    ],
    "exponential_slope": [
        slope,  # the Gaussian kernel's
        exponential_with(lambda s, h: -2 * s),  # the old last link
        exponential_with(lambda s, h: -s / h),  # with respect to h
    ],
    "deep_network": [
        stack("tanh", "tanh"),
        stack(None, None),
        lambda d, sizes: stack("tanh", None)(d, sizes[:1]),
        lambda d, sizes: keras.Sequential([keras.layers.Dense(units, "tanh") for units in sizes]),
    ],
}
