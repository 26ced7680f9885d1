"""The `track` command."""

import click


@click.command(hidden=True)
def track() -> None:
    raise click.UsageError("this command is not built yet")
