"""The fast network is the printed one, on whichever backend runs the tests."""

import numpy as np
import pytest
from printed_form import printed_form

from knn_tutorial.backend import jit, keras, ops
from knn_tutorial.gnn._architecture import flatten, using_weights
from knn_tutorial.gnn._compiled import Adam
from knn_tutorial.gnn.graph import knn_graphs
from knn_tutorial.gnn.network import KNNGraphNetwork


def example(k, c, steps, d=3, p=5):
    rng = np.random.default_rng(k)
    network = KNNGraphNetwork(d, c, c > 1, p, steps)
    labels = np.eye(c)[rng.integers(c, size=(6, k))] if c > 1 else rng.uniform(-1, 1, (6, k, 1))
    # Random biases too: a new network's are zero, which would hide their mistakes.
    network.set_weights([w + rng.normal(0, 0.2, w.shape) for w in network.get_weights()])
    return network, rng.uniform(-1, 1, (6, k + 1, d)).astype("float32"), labels.astype("float32")


@pytest.mark.parametrize("k, c, steps", [(7, 3, 3), (7, 1, 3), (2, 4, 2), (1, 2, 1)])
def test_outputs_and_gradients_equal_the_printed_form(k, c, steps):
    network, points, labels = example(k, c, steps)
    mix = np.random.default_rng(0).normal(size=(6, c)).astype("float32")

    def results(form):
        def outputs(weights):
            with using_weights(network, weights):
                return form()

        both = jit(lambda w: (outputs(w), ops.grad(lambda w: ops.sum(ops.multiply(outputs(w), mix)))(w)))
        return map(ops.convert_to_numpy, both(flatten([w.numpy() for w in network.trainable_variables])))

    fast = results(lambda: network(knn_graphs(points, labels)))
    for found, expected in zip(fast, results(lambda: printed_form(network, points, labels)), strict=True):
        np.testing.assert_allclose(found, expected, atol=2e-5 * np.abs(expected).max())


@pytest.mark.parametrize("c", [1, 3])
def test_the_order_of_the_neighbors_changes_nothing(c):
    network, points, labels = example(7, c, 3)
    outputs = jit(lambda points, labels: network(knn_graphs(points, labels)))
    order = np.random.default_rng(0).permutation(7)
    before = ops.convert_to_numpy(outputs(points, labels))
    after = ops.convert_to_numpy(outputs(points[:, [0, *(order + 1)]], labels[:, order]))
    np.testing.assert_allclose(after, before, atol=1e-5)
    assert not np.allclose(ops.convert_to_numpy(outputs(points, labels[:, order])), before, atol=1e-4)


def test_the_network_is_a_plain_keras_model(tmp_path):
    network, points, labels = example(7, 3, 2)
    graphs = knn_graphs(points, labels)
    network.save(tmp_path / "network.keras")
    restored = keras.saving.load_model(tmp_path / "network.keras")
    np.testing.assert_allclose(restored.predict(graphs, verbose=0), network.predict(graphs, verbose=0))


def test_adam_takes_the_steps_of_keras():
    gradients = np.random.default_rng(0).normal(size=(5, 4)).astype("float32")
    variable, optimizer = keras.Variable(np.ones(4, "float32")), keras.optimizers.Adam(0.01)
    adam, step = Adam.start(np.ones(4, "float32")), jit(lambda adam, gradient: adam.step(gradient, 0.01))
    for gradient in gradients:
        optimizer.apply([ops.convert_to_tensor(gradient)], [variable])
        adam = step(adam, gradient)
    np.testing.assert_allclose(ops.convert_to_numpy(adam.weights), variable.numpy(), atol=1e-5)


def inside_a_functional_model(network, graphs):
    inputs = [keras.Input(part.shape[1:]) for part in graphs]
    return keras.Model(inputs, keras.layers.Dense(1)(network(inputs)))


@keras.saving.register_keras_serializable("tests")
class Wrapper(keras.Model):
    def __init__(self, network, **kwargs):
        super().__init__(**kwargs)
        self.network, self.last = network, keras.layers.Dense(1)

    def call(self, graphs):
        return self.last(self.network(graphs))

    def get_config(self):
        return {"network": keras.saving.serialize_keras_object(self.network)}

    @classmethod
    def from_config(cls, config):
        return cls(keras.saving.deserialize_keras_object(config["network"]))


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    "c, wrap", [(3, inside_a_functional_model), (1, lambda network, graphs: Wrapper(network))]
)
def test_the_network_trains_and_saves_inside_another_model(c, wrap, tmp_path):
    network, points, labels = example(4, c, 3)
    graphs, targets = knn_graphs(points, labels), labels[:, :, 0].mean(axis=1)
    model, before = wrap(network, graphs), network.get_weights()
    if keras.backend.backend() == "torch":  # there Keras matches a named tuple's fields in alphabetical order
        graphs = list(graphs)
    model.compile(keras.optimizers.Adam(0.01), "mse")
    losses = model.fit(graphs, targets, epochs=20, verbose=0).history["loss"]
    assert losses[-1] < losses[0]
    assert not any(map(np.array_equal, before, network.get_weights()))

    model.save(tmp_path / "model.keras")
    restored = keras.saving.load_model(tmp_path / "model.keras")
    np.testing.assert_allclose(restored.predict(graphs, verbose=0), model.predict(graphs, verbose=0))


def test_a_frozen_network_keeps_its_name_and_stays_frozen():
    network = KNNGraphNetwork(3, 1, False, 4, name="rule")
    network.trainable = False
    twin = KNNGraphNetwork.from_config(network.get_config())
    assert twin.name == "rule" and not twin.trainable_weights
    assert not any(weight.trainable for weight in twin.weights)


@pytest.mark.parametrize("setting, value", [("dtype_policy", "mixed_bfloat16"), ("floatx", "float16")])
def test_global_precision_changes_nothing(setting, value):
    def outputs():
        network, points, labels = example(7, 3, 3)
        return ops.convert_to_numpy(jit(lambda: network(knn_graphs(points, labels)))())

    expected, floatx, policy = outputs(), keras.config.floatx(), keras.config.dtype_policy()
    try:
        getattr(keras.config, f"set_{setting}")(value)
        keras.config.set_dtype_policy(value)
        found = outputs()
    finally:
        keras.config.set_floatx(floatx)
        keras.config.set_dtype_policy(policy)
    np.testing.assert_array_equal(found, expected, strict=True)
