"""Training of a small perceptron, with the initial weights, steps and stopping rule of `MLPRegressor`.

On a few hundred rows, most of scikit-learn's time is overhead per step (docs/benchmarks.md). Here all weights
are one vector and all buffers are reused. The tests compare the result with scikit-learn's.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

# scikit-learn's defaults. On small datasets the iteration limit acts as early stopping.
MAX_ITERATIONS, TOLERANCE, MAX_STALLED_EPOCHS, BATCH_SIZE = 200, 1e-4, 10, 200
LEARNING_RATE, BETA_1, BETA_2, EPSILON = 1e-3, 0.9, 0.999, 1e-8
DTYPE = np.float32  # tanh takes a third of its time in float64.


class Activation(NamedTuple):
    """A function that overwrites its argument, and its derivative as a function of its output."""

    apply: Callable[[np.ndarray], np.ndarray]
    differentiate: Callable[[np.ndarray], np.ndarray]
    initial_variance: float  # Times the sum of a layer's inputs and outputs (Glorot and Bengio, 2010)


def _apply_logistic(z: np.ndarray) -> np.ndarray:
    z *= 0.5
    np.tanh(z, out=z)
    z += 1
    z *= 0.5
    return z


ACTIVATIONS = {
    "tanh": Activation(lambda z: np.tanh(z, out=z), lambda a: 1 - a * a, 2),
    "logistic": Activation(_apply_logistic, lambda a: a - a * a, 2 / 3),
    "relu": Activation(lambda z: np.maximum(z, 0, out=z), lambda a: a > 0, 2),
}


class Network:
    """Layers of the `widths`, inputs and output included, with `activation` and the L2 penalty `alpha`.

    Each of `layers` is a view of `weights`, indexed [input, output], whose last row holds the biases.
    """

    def __init__(
        self, widths: Sequence[int], activation: Activation, alpha: float, rng: np.random.RandomState
    ) -> None:
        self._shapes = [(input_count + 1, output_count) for input_count, output_count in pairwise(widths)]
        self._activation = activation
        weight_count = sum(rows * columns for rows, columns in self._shapes)
        self.weights, self._gradient, self._penalties = np.zeros((3, weight_count), DTYPE)
        self.layers, self._layer_gradients = self._split(self.weights), self._split(self._gradient)
        for layer, penalties in zip(self.layers, self._split(self._penalties), strict=True):
            bound = np.sqrt(3 * activation.initial_variance / (sum(layer.shape) - 1))
            layer[:] = rng.uniform(-bound, bound, layer.shape)
            penalties[:-1] = alpha
        self._buffers: dict[int, list[np.ndarray]] = {}

    def _split(self, vector: np.ndarray) -> list[np.ndarray]:
        parts = np.split(vector, np.cumsum([rows * columns for rows, columns in self._shapes[:-1]]))
        return [part.reshape(shape) for part, shape in zip(parts, self._shapes, strict=True)]

    def compute_loss_and_gradient(self, inputs: np.ndarray, y: np.ndarray) -> tuple[float, np.ndarray]:
        """Return half the penalised mean squared error for `y`, and its gradient in `weights`.

        `inputs` is indexed [input, row], and its last input is the constant 1. Both arrays are `DTYPE`.
        """
        if len(y) not in self._buffers:
            self._buffers[len(y)] = [np.ones((rows, len(y)), DTYPE) for rows, _ in self._shapes[1:]]
        layers, outputs = self.layers, [inputs, *self._buffers[len(y)]]
        for index in range(len(layers) - 1):
            self._activation.apply(np.dot(layers[index].T, outputs[index], out=outputs[index + 1][:-1]))
        delta = np.dot(layers[-1].T, outputs[-1]) - y
        gradient = self._penalties * self.weights
        loss = (np.dot(delta[0], delta[0]) + np.dot(gradient, self.weights)) / (2 * len(y))
        for index in reversed(range(len(layers))):
            np.dot(outputs[index], delta.T, out=self._layer_gradients[index])
            if index:
                delta = np.dot(layers[index][:-1], delta)
                delta *= self._activation.differentiate(outputs[index][:-1])
        gradient += self._gradient
        gradient /= len(y)
        return float(loss), gradient


def train_with_lbfgs(network: Network, inputs: np.ndarray, y: np.ndarray) -> None:
    """Minimise the loss of `network` on `inputs` and `y` by SciPy's L-BFGS."""
    from scipy.optimize import minimize

    def evaluate_weights(weights: np.ndarray) -> tuple[float, np.ndarray]:
        network.weights[:] = weights
        loss, gradient = network.compute_loss_and_gradient(inputs, y)
        return loss, gradient.astype(float)

    options = {"maxiter": MAX_ITERATIONS, "gtol": TOLERANCE}
    result = minimize(
        evaluate_weights, network.weights.astype(float), method="L-BFGS-B", jac=True, options=options
    )
    network.weights[:] = result.x


def train_with_adam(network: Network, inputs: np.ndarray, y: np.ndarray, rng: np.random.RandomState) -> None:
    """Train `network` on `inputs` and `y` by Adam (Kingma and Ba, 2015), in batches that `rng` shuffles."""
    mean, mean_square = np.zeros((2, len(network.weights)), DTYPE)
    step, stalled_epochs, best_loss = 0, 0, np.inf
    for _ in range(MAX_ITERATIONS):
        if len(y) > BATCH_SIZE:  # The order within a single batch has no effect.
            order = rng.permutation(len(y))
            inputs, y = inputs.take(order, axis=1), y[order]
        epoch_loss = 0.0
        for start in range(0, len(y), BATCH_SIZE):
            batch_y = y[start : start + BATCH_SIZE]
            loss, gradient = network.compute_loss_and_gradient(inputs[:, start : start + BATCH_SIZE], batch_y)
            epoch_loss += loss * len(batch_y) / len(y)
            step += 1
            mean += (1 - BETA_1) * (gradient - mean)
            mean_square += (1 - BETA_2) * (gradient * gradient - mean_square)
            rate = LEARNING_RATE * (1 - BETA_2**step) ** 0.5 / (1 - BETA_1**step)
            network.weights -= rate * mean / (np.sqrt(mean_square) + EPSILON)
        stalled_epochs = stalled_epochs + 1 if epoch_loss > best_loss - TOLERANCE else 0
        best_loss = min(best_loss, epoch_loss)
        if stalled_epochs > MAX_STALLED_EPOCHS:
            return
