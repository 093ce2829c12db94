"""The files of one task's stages. `Workspace.get_paths` locates them."""

from dataclasses import dataclass
from pathlib import Path

FINAL = "final"  # The name of the split that trains on all rows


@dataclass(frozen=True)
class TaskPaths:
    """Paths under a task's `work` directory (stage files) and `reports` directory (results for people)."""

    work: Path
    reports: Path

    @property
    def samples(self) -> Path:
        return self.work / "samples.parquet"

    @property
    def metadata(self) -> Path:
        return self.work / "metadata.json"

    @property
    def splits(self) -> Path:
        return self.work / "splits.json"

    @property
    def challengers(self) -> Path:
        """Further candidates, each in a directory like that of a trained family."""
        return self.work / "challengers"

    @property
    def evaluation(self) -> Path:
        return self.work / "evaluation.json"

    @property
    def best_model(self) -> Path:
        return self.work / "best.npz"

    @property
    def gate_report(self) -> Path:
        return self.work / "gates.json"

    @property
    def metrics(self) -> Path:
        return self.reports / "metrics.json"

    @property
    def summary(self) -> Path:
        """The few metrics of the best family that DVC's tables show."""
        return self.reports / "summary.json"

    @property
    def plots(self) -> Path:
        """The tables of DVC's data plots."""
        return self.reports / "plots"

    @property
    def champion_bundle(self) -> Path:
        """A copy of the registry's champion, if there is one, which is DVC's artifact."""
        return self.work / "champion" / "model.npz"

    @property
    def predictions(self) -> Path:
        """The test predictions of every family on every outer split."""
        return self.reports / "predictions.csv"

    @property
    def figures(self) -> Path:
        return self.reports / "figures"

    @property
    def publication(self) -> Path:
        return self.reports / "publication.json"

    def get_plot_path(self, name: str) -> Path:
        """Return the table of the data plot `name`."""
        return self.plots / f"{name}.csv"

    def get_tuned_path(self, family: str) -> Path:
        """Return the file with the search results of `family`."""
        return self.work / "tuned" / f"{family}.json"

    def get_trained_directory(self, family: str) -> Path:
        """Return the directory with the models and test predictions of `family`."""
        return self.work / "trained" / family


def get_model_path(directory: Path, split: str) -> Path:
    """Return the bundle of the split named `split` in a family's `directory`."""
    return directory / f"{split}.npz"


def get_predictions_path(directory: Path) -> Path:
    """Return the test predictions in a family's `directory`."""
    return directory / "predictions.parquet"


def get_search_results_path(directory: Path) -> Path:
    """Return each split's hyperparameters and trials in a family's `directory`."""
    return directory / "search_results.json"
