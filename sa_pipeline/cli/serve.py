"""`serve`."""

import shlex
import signal
import subprocess
from contextlib import suppress
from functools import partial

import click

from sa_pipeline.cli.options import profile_options
from sa_pipeline.errors import ModelError, UsageError

_say = partial(click.echo, err=True)


@click.command()
@click.option("--dry-run", is_flag=True, help="Print the commands and run nothing.")
@click.option("--install", is_flag=True, help="Install vLLM in an environment of its own, and end.")
@profile_options
def serve(dry_run: bool, install: bool, profile: str | None, assignments: tuple[str, ...]) -> None:
    """Start the profile's vLLM servers, and stop them on exit. Saves no setting."""
    from sa_pipeline.operations.servers import find_vllm, plan_servers, served_stages
    from sa_pipeline.operations.serving import run_servers
    from sa_pipeline.store.home import Home

    if install:
        _install(dry_run)
        return
    choice = Home.locate().saved_choice().changed(profile, assignments)
    stages = served_stages(choice.resolve())
    launches = plan_servers(stages)
    for stage, settings in stages.items():
        if not any(stage in launch.stages for launch in launches):
            _say(f"The {stage} server at {settings.base_url} is not started from here.")
    if not launches:
        _say(f"The profile {choice.profile} names no server on this machine: try --profile paper.")
        return
    program = find_vllm()
    if dry_run:
        for launch in launches:
            click.echo(launch.shell_line(program or "vllm"))
        return
    if program is None:
        raise UsageError("vLLM is not installed: run `sa-pipeline serve --install`, or set SA_VLLM")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        run_servers(program, launches, _say)


def _install(dry_run: bool) -> None:
    from sa_pipeline.operations.servers import install_commands

    for command in install_commands():
        click.echo(shlex.join(command), err=not dry_run)
        if not dry_run and subprocess.run(command).returncode:
            raise ModelError("vLLM could not be installed; the output above says why")
