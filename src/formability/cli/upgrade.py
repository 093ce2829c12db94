"""formability upgrade"""

import typer


def upgrade() -> None:
    """Migrate this workspace's params.yaml, dvc.yaml and setup files to this release, keeping a backup."""
    from formability.pipeline.upgrade import upgrade_workspace
    from formability.workspace import Workspace

    backups = upgrade_workspace(Workspace.find())
    for path, backup_path in backups.items():
        typer.echo(f"Upgraded {path.name}. The old file is {backup_path}.")
    typer.echo("Run `dvc repro` to retrain." if backups else "This workspace is up to date.")
