"""Simulated difficulty along a video: stationary series of unit variance, along the last axis."""

from functools import partial

import numpy as np
from scipy import signal


def video(rng, shape, correlation):
    """Gaussian AR(1)."""
    shocks = rng.standard_normal(shape)
    shocks[..., 1:] *= np.sqrt(1 - correlation**2)
    return signal.lfilter([1], [1, -correlation], shocks)


def steps(rng, shape, mean_length):
    stretches = np.cumsum(rng.random(shape) < 1 / mean_length, axis=-1)
    levels = rng.standard_normal((*shape[:-1], shape[-1] + 1))
    return np.take_along_axis(levels, stretches, axis=-1)


def fractional(rng, shape, hurst):
    """Fractional Gaussian noise, by embedding its covariance in a circle."""
    count = shape[-1]
    lags = np.arange(count + 1)
    power = 2 * hurst
    covariances = ((lags + 1) ** power - 2 * lags**power + np.abs(lags - 1) ** power) / 2
    spectrum = np.fft.rfft(np.concatenate([covariances, covariances[-2:0:-1]])).real
    white = np.fft.rfft(rng.standard_normal((*shape[:-1], 2 * count)))
    return np.fft.irfft(white * np.sqrt(spectrum))[..., :count]


def ar(correlation):
    return partial(video, correlation=correlation)


def mixed(share, first, second):
    """`share` of the variance comes from the first."""
    return lambda rng, shape: (
        np.sqrt(share) * first(rng, shape) + np.sqrt(1 - share) * second(rng, shape)
    )


SHORT_MEMORY = {
    "White": ar(0),
    "AR(0.9)": ar(0.9),
    "AR(0.97)": ar(0.97),
    "0.8 white + 0.2 AR(0.97)": mixed(0.8, ar(0), ar(0.97)),
    "0.95 white + 0.05 AR(0.98)": mixed(0.95, ar(0), ar(0.98)),
    "0.6 white + 0.4 steps of 50 frames": mixed(0.6, ar(0), partial(steps, mean_length=50)),
}
SLOW_DRIFT = {"0.8 AR(0.5) + 0.2 AR(0.99)": mixed(0.8, ar(0.5), ar(0.99))}
LONG_MEMORY = {"Fractional Gaussian noise, H = 0.75": partial(fractional, hurst=0.75)}


def _wave(rng, shape, period):
    """As a camera that circles a room. Its phase wanders, so that it has no exact period."""
    drift = np.cumsum(rng.normal(0, 0.05, shape), axis=-1) + rng.uniform(0, 7, (*shape[:-1], 1))
    carrier = 2 * np.pi * np.arange(shape[-1]) / period + drift
    return np.cos(carrier) * ar(0.99)(rng, shape) + np.sin(carrier) * ar(0.99)(rng, shape)


def _blur(rng, shape, length):
    white = rng.standard_normal((*shape[:-1], shape[-1] + length - 1))
    return signal.lfilter(np.ones(length) / np.sqrt(length), 1, white)[..., length - 1 :]


def _slowing(rng, shape):
    """The camera moves fast through the first half, and slowly through the second."""
    is_late = np.arange(shape[-1]) >= shape[-1] // 2
    return np.where(is_late, ar(0.97)(rng, shape), ar(0.5)(rng, shape))


HELD_OUT = {
    "0.5 white + 0.5 waves of 150 frames": mixed(0.5, ar(0), partial(_wave, period=150)),
    "0.7 AR(0.7) + 0.3 moving mean of 100 frames": mixed(0.7, ar(0.7), partial(_blur, length=100)),
    "AR(0.5), then AR(0.97)": _slowing,
}
"""These were made up after the method was fixed."""
