"""dvc.yaml: each stage with exactly the params and files that it reads."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from formability.config.params import Params
from formability.pipeline.dvc_sections import RELATIVE, build_sections, list_plot_names
from formability.study.spec import StageSpec, TaskSpec

type Stage = dict[str, Any]

PROGRAM = "formability-stage"
FAMILY = "${key}"


def build_pipeline(specs: Sequence[TaskSpec[Any]], params: Params) -> dict[str, Any]:
    """Return the content of dvc.yaml for the tasks `specs` under `params`."""
    names = " ".join(spec.name for spec in specs)
    all_paths = [RELATIVE.get_paths(spec.name) for spec in specs]
    stages = {
        "check": {
            "desc": "Validate params.yaml, and stamp the package's source",
            "cmd": f"{PROGRAM} check {names}",
            "outs": [_format_output(RELATIVE.version_stamp_path, persist=True, cache=False)],
            "always_changed": True,
        }
    }
    for spec in specs:
        stages |= {f"{spec.name}_{name}": stage for name, stage in _iter_task_stages(spec, params)}
    # The last three read the store, which DVC cannot track, so they always run. Their results hold run ids
    # and registry state, and stay out of dvc.lock.
    results = [path for paths in all_paths for path in (paths.evaluation, paths.best_model)]
    for name, description, deps, stamp in (
        ("gate", "Evaluate the promotion gates against the champion", results, RELATIVE.gate_stamp_path),
        (
            "publish",
            "Log the runs to MLflow, register the best model, and promote it if it passed",
            [RELATIVE.gate_stamp_path, *(paths.figures for paths in all_paths)],
            RELATIVE.publish_stamp_path,
        ),
        ("report", "Write the report, and copy the champions for DVC", [RELATIVE.publish_stamp_path], None),
    ):
        stages[name] = {
            "desc": description,
            "cmd": f"{PROGRAM} {name} {names}",
            "deps": [path.as_posix() for path in deps],
            **({"outs": [_format_output(stamp, cache=False)]} if stamp else {}),
            "always_changed": True,
        }
    # Directories, since a task may have no champion.
    stages["report"]["outs"] = [paths.champion_bundle.parent.as_posix() for paths in all_paths]
    return {"stages": stages, **build_sections(specs)}


def get_stage_command(stage: Stage) -> str:
    """Return the command of `stage`, which may be a `foreach` group."""
    return str(stage.get("do", stage).get("cmd", ""))


def _iter_task_stages(spec: TaskSpec[Any], params: Params) -> Iterator[tuple[str, Stage]]:
    task, paths = spec.name, RELATIVE.get_paths(spec.name)
    own_stages = spec.get_stages(spec.get_params(params), paths)

    def build(
        name: str, description: str, deps: Sequence[Path], keys: Sequence[str], outs: Sequence[Path]
    ) -> tuple[str, Stage]:
        stage = StageSpec(name, description, "", deps, [f"{task}.{key}" for key in keys], outs)
        return _build_stage(task, stage, persist=name == "split")

    def repeat_per_family(name: str, stage: Stage) -> tuple[str, Stage]:
        return name, {"foreach": f"${{{task}.families}}", "do": stage | {"cmd": f"{stage['cmd']} {FAMILY}"}}

    # DVC deletes a stage's outputs before it runs. Persistent ones outlive a stage that refuses its input.
    yield from (_build_stage(task, stage, persist=True) for stage in own_stages.before_split)
    inputs = [paths.samples, paths.metadata]
    split_keys = ["split.outer", "split.test_share", "split.seed", "split.base_rows"]
    yield build("split", "Draw the outer splits", inputs, split_keys, [paths.splits])
    inputs.append(paths.splits)
    for stage in own_stages.before_tune:
        yield _build_stage(task, stage, inputs)
        inputs += stage.outs

    tuned, trained = paths.get_tuned_path(FAMILY), paths.get_trained_directory(FAMILY)
    tune_keys = ["tuning", "split", "search", f"families.{FAMILY}"]
    yield repeat_per_family(*build("tune", "Search a family's space", inputs, tune_keys, [tuned]))
    yield repeat_per_family(
        *build("train", "Fit a family on every split", [*inputs, tuned], ["split.seed"], [trained])
    )
    inputs.append(trained.parent)
    for stage in own_stages.before_evaluate:
        yield _build_stage(task, stage, inputs)
        inputs += stage.outs

    results = [paths.evaluation, paths.best_model, paths.predictions]
    keys = ["families", "candidates", *own_stages.card_params, "tuning"]
    name, evaluate = build("evaluate", "Compare the families, and select the best", inputs, keys, results)
    evaluate["outs"] += [paths.get_plot_path(plot_name).as_posix() for plot_name in list_plot_names(spec)]
    evaluate["outs"].append(_format_output(paths.metrics, persist=True, cache=False))
    yield name, evaluate | {"metrics": [_format_output(paths.summary, persist=True, cache=False)]}
    yield build("figures", "Draw the figures", [*inputs, *results], [], [paths.figures])


def _build_stage(
    task: str, stage: StageSpec, inputs: Sequence[Path] = (), persist: bool = False
) -> tuple[str, Stage]:
    content = {
        "desc": stage.description,
        "cmd": f"{PROGRAM} {stage.name} {task}",
        "deps": [Path(path).as_posix() for path in (RELATIVE.version_stamp_path, *inputs, *stage.deps)],
        "params": list(stage.params),
        "outs": [_format_output(path, persist=True) if persist else path.as_posix() for path in stage.outs],
    }
    return stage.name, {key: value for key, value in content.items() if value}


def _format_output(path: Path, **options: bool) -> dict[str, Any]:
    return {path.as_posix(): options}
