"""The valid range of a tensile record: up to fracture, and while the extensometer is attached."""

import numpy as np

# Elastic recovery on unloading is under 1%; a detached extensometer jumps much further.
JUMP_STRAIN = 0.01
STATIONARY_STRAIN = 3e-4
# A shorter record is thinned: its second differences show the curve's shape and not its noise.
THINNED_POINT_COUNT = 50


def estimate_noise(values: np.ndarray) -> float:
    """Return the standard deviation of the noise in `values`, from the median second difference."""
    return float(np.median(np.abs(np.diff(values, 2)))) / (0.6745 * np.sqrt(6))


def estimate_record_noise(values: np.ndarray) -> float:
    """Return `estimate_noise(values)` for a channel of a tensile record, or 0 if the record is thinned."""
    return estimate_noise(values) if len(values) >= THINNED_POINT_COUNT else 0.0


def smooth_signal(values: np.ndarray, width: int) -> np.ndarray:
    """Return the centred moving mean of `values` over `width` points, rounded up to odd."""
    width |= 1
    if width == 1:
        return values
    sums = np.cumsum(np.pad(values, (width // 2 + 1, width // 2), mode="edge"), dtype=float)
    return (sums[width:] - sums[:-width]) / width


def find_last_loaded_index(stress: np.ndarray) -> tuple[int, bool]:
    """Return the last index of `stress` before fracture, and whether the record includes the fracture.

    As in ISO 6892-1, annex A, fracture is a drop of over five times the preceding one, here one from which
    the force does not recover.
    """
    drops = -np.diff(stress)
    highest_after = np.maximum.accumulate(stress[::-1])[::-1][1:]
    before = np.abs(np.concatenate([[0], drops[:-1]]))
    sudden = (stress[:-1] - highest_after > 0.02 * stress.max()) & (drops > 5 * before)
    # The drop from an upper yield point is sudden too, but the load does not keep falling.
    ahead = stress[np.minimum(np.arange(len(drops)) + max(10, len(stress) // 50), len(stress) - 1)]
    is_last = np.arange(len(drops)) >= len(drops) - 10
    if len(stress) < THINNED_POINT_COUNT:  # Between distant points, necking is as sudden as a break.
        ahead, is_last = stress[1:], np.zeros_like(is_last)
    breaks = np.flatnonzero(sudden & (is_last | (ahead < 0.7 * stress[:-1])))
    breaks = breaks[breaks >= stress.argmax()]
    if len(breaks):
        return int(breaks[0]), True
    loaded = np.flatnonzero(stress > 0.1 * stress.max())
    return int(loaded[-1]), False


def trim_extensometer_strain(strain: np.ndarray) -> np.ndarray:
    """Return `strain` up to the index at which it ends, jumps or becomes constant."""
    valid_indices = np.flatnonzero(~np.isnan(strain))
    if len(valid_indices) < 3:
        return strain[:0]
    strain = np.interp(np.arange(valid_indices[-1] + 1), valid_indices, strain[valid_indices])
    steps = np.diff(strain)
    padded_steps = np.pad(np.abs(steps), 1)
    is_jump = (steps > 2 * JUMP_STRAIN) & (steps > 10 * np.maximum(padded_steps[:-2], padded_steps[2:]))
    is_reversal = strain[1:] < np.maximum.accumulate(strain)[1:] - JUMP_STRAIN
    if (is_detached := is_jump | is_reversal).any():
        strain = strain[: is_detached.argmax() + 1]
    tolerance = max(STATIONARY_STRAIN, 8 * estimate_record_noise(strain))
    return strain[: np.argmax(strain >= strain.max() - tolerance) + 1]


def trim_width_strain(width_strain: np.ndarray, strain: np.ndarray) -> np.ndarray:
    """Return `width_strain`, negative for contraction, for as long as its gauge is on the specimen.

    `strain` is the valid part of the length strain, which bounds the contraction.
    """
    width_strain = width_strain[: len(strain)]
    if np.isnan(width_strain).all():
        return width_strain[:0]
    changes = width_strain - width_strain[~np.isnan(width_strain)][0]
    # The sign is taken from the first contraction: a gauge that lifts may move either way.
    first_index = np.argmax(np.abs(changes) > min(JUMP_STRAIN / 2, np.nanmax(np.abs(changes)) / 2))
    contraction = np.sign(changes[first_index]) * width_strain
    if (is_impossible := np.abs(changes) > strain + JUMP_STRAIN).any():
        contraction = contraction[: is_impossible.argmax()]
    return -trim_extensometer_strain(contraction)
