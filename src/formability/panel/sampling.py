"""Panel designs drawn from the design space."""

import numpy as np
import pandas as pd

from formability.config.panel_physics import PanelPhysics
from formability.panel.geometry import get_design_space, list_depth_columns

DECIMALS = 3


def sample_designs(physics: PanelPhysics, count: int, seed: int | list[int]) -> pd.DataFrame:
    """Draw `count` uniform designs of `physics` with `seed`. A larger `count` has the same first rows."""
    space = get_design_space(physics)
    lowest, highest = np.array(list(space.values())).T
    drawn = np.random.default_rng(seed).uniform(lowest, highest, (count, len(space)))
    return pd.DataFrame(np.clip(drawn.round(DECIMALS), lowest, highest), columns=list(space))


def repeat_at_other_depths(
    designs: pd.DataFrame, physics: PanelPhysics, count: int, seed: int
) -> pd.DataFrame:
    """Return each of `designs` `count` times, the copies at uniform depths of `physics`, drawn by `seed`.

    A stroke serves every depth, so the copies need no simulation.
    """
    repeated = designs.loc[designs.index.repeat(count)].reset_index(drop=True)
    is_copy, depths = repeated.index % count > 0, list_depth_columns(physics)
    repeated.loc[is_copy, depths] = sample_designs(physics, int(is_copy.sum()), [seed, 1])[depths].to_numpy()
    return repeated
