"""`ui`."""

import os
import sys

import click

from sa_pipeline.errors import UsageError
from sa_pipeline.ports import HOST, listen_on


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True)
@click.option(
    "--inbox",
    type=click.Path(exists=True, file_okay=False, resolve_path=True),
    metavar="DIR",
    help="Annotate each recording that appears in this folder.",
)
def ui(port: int, inbox: str | None) -> None:
    """Start the Dagster UI and daemon on this home."""
    from sa_pipeline.config.files import shipped_path
    from sa_pipeline.defs.instance import open_instance
    from sa_pipeline.operations.inbox import INBOX_VARIABLE
    from sa_pipeline.store.home import Home

    listen_on(port).close()
    home = Home.locate().create()
    if "[" in str(home.root):
        raise UsageError(f"Dagster's UI cannot read its settings under {home.root}: rename the [")
    open_instance(home).dispose()
    click.echo(f"Starting the UI for {home.root} at http://{HOST}:{port}", err=True)
    command = [
        sys.executable,
        "-Wignore:Function `dev_command`",
        "-m",
        "dagster",
        "dev",
        "--host",
        HOST,
        "--port",
        str(port),
    ]
    command += ["--workspace", str(shipped_path("workspace.yaml")), "--log-level", "warning"]
    environment = os.environ | {"SA_HOME": str(home.root), "DAGSTER_HOME": str(home.dagster_dir)}
    if inbox:
        environment[INBOX_VARIABLE] = inbox
    # Dagster would load a .env file or warn of a dagster.yaml in the folder where it starts.
    os.chdir(home.dagster_dir)
    os.execve(sys.executable, command, environment)
