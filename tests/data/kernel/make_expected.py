"""Writes expected.inc: what scikit-learn gives on seeded points, for tests/lib/kernel_test.cc."""

import json
from pathlib import Path

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.kernel_approximation import RBFSampler
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel

WIDTH, AMPLITUDE, NOISE = 1.3, 2.0, 0.05

rng = np.random.default_rng(0)
points, unseen = rng.standard_normal((40, 3)).round(2), rng.standard_normal((6, 3)).round(2)
targets = (np.sin(points[:, 0]) + points[:, 1] * points[:, 2] + rng.normal(0, 0.2, 40)).round(2)
weights = rng.integers(1, 5, 40)
gamma = 1 / (2 * WIDTH**2)


def ridge(**kernel: object) -> object:
    return KernelRidge(alpha=NOISE, **kernel).fit(points, targets, weights).predict(unseen).tolist()


def feature_error(count: int) -> float:
    """The root mean square over all pairs and 100 seeds."""
    exact = rbf_kernel(points, gamma=gamma)
    samplers = (RBFSampler(gamma=gamma, n_components=count, random_state=s) for s in range(100))
    errors = [(mapped := each.fit_transform(points)) @ mapped.T - exact for each in samplers]
    return float(np.sqrt(np.mean(np.square(errors))))


process = GaussianProcessRegressor(AMPLITUDE * RBF(WIDTH), alpha=NOISE / weights, optimizer=None)
mean, stddev = process.fit(points, targets).predict(unseen, return_std=True)
free = ConstantKernel() * RBF() + WhiteKernel()
chosen = GaussianProcessRegressor(free, n_restarts_optimizer=10, random_state=0)
amplitude, width, noise = np.exp(chosen.fit(points, targets).kernel_.theta)

expected = {
    "points": points.ravel().tolist(),
    "unseen": unseen.ravel().tolist(),
    "targets": targets.tolist(),
    "weights": weights.tolist(),
    "prior": [WIDTH, AMPLITUDE, NOISE],
    "linear": ridge(kernel="linear"),
    "cubic": ridge(kernel="poly", degree=3, gamma=1, coef0=0.5),
    "gaussian": ridge(kernel="rbf", gamma=gamma),
    "mean": mean.tolist(),
    "variance": (stddev**2).tolist(),
    "log_likelihood": [process.log_marginal_likelihood_value_],
    "most_likely_prior": [width, amplitude, noise],
    "feature_errors": [feature_error(count) for count in (64, 256, 1024, 4096)],
}
lines = (f'{{"{name}", {{{json.dumps(values)[1:-1]}}}}},\n' for name, values in expected.items())
Path(__file__).with_name("expected.inc").write_text("".join(lines))
