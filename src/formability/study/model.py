"""`Model`: what the registry, the gates and the server need of any task's model."""

from abc import ABC, abstractmethod
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from pydantic import ValidationError

from formability.errors import UserError
from formability.learning.bundle import read_bundle, write_bundle
from formability.records import Record, decode_record
from formability.study.card import ModelCard
from formability.study.spec import get_task_spec

if TYPE_CHECKING:
    import pandas as pd

    from formability.tables.table import Table


class TableResult(NamedTuple):
    """Result columns, indexed by the row's position in the input table, and notes on how it was read."""

    frame: pd.DataFrame
    notes: list[str]


class Model(Record, ABC):
    """Base class of a frozen dataclass with a field `card`, stored as one bundle."""

    card: ModelCard

    @property
    @abstractmethod
    def contract(self) -> list[str]:
        """The inputs, units and target, which must be equal for one model to replace another."""

    @property
    @abstractmethod
    def ranges(self) -> dict[str, str]:
        """The trained range of each input, as text."""

    @property
    def feature_names(self) -> list[str]:
        """The input columns, as the samples and the card name them."""
        return list(self.ranges or self.contract)

    @property
    def assumptions(self) -> dict[str, str]:
        """The params that the labels depend on, as text. Measured labels depend on none."""
        return {}

    @property
    def grouping(self) -> str | None:
        """What the rows were grouped by in cross-validation, or None if that was not recorded."""
        return self.card.grouping

    @abstractmethod
    def predict_table(self, table: Table) -> TableResult:
        """Return the task's output columns for each row of the user's `table`."""

    @abstractmethod
    def strip_training_rows(self) -> Self:
        """Return a model with equal predictions, and no ids or per-row results."""

    @abstractmethod
    def describe_retained_data(self) -> str:
        """Return a statement of the training data that this model contains."""

    def save(self, path: Path) -> None:
        """Write the model to `path` as a bundle."""
        write_bundle(path, self)


def load_model(path: Path) -> Any:
    """Return the `Model` in the bundle at `path`, of whichever task its card names."""
    content = read_bundle(path)
    try:
        return decode_record(resolve_name(get_task_spec(content["card"]["task"]).model_class), content)
    except KeyError, TypeError, AttributeError, ValidationError:
        raise UserError(f"{path} lacks part of a model. Export it again.") from None
