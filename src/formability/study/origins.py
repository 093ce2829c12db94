"""The origin of a model's training rows. Every result and figure states it."""

SYNTHETIC = "synthetic demo data"
SIMULATED = "simulated panels"
SIMULATED_PARTS = "simulated coils"
OWN = "your own data"


def can_replace(origin: str, champion_origin: str) -> bool:
    """Return whether a model of `origin` may replace one of `champion_origin`.

    A model of generated data never replaces one of the plant's own.
    """
    return origin == OWN or champion_origin != OWN
