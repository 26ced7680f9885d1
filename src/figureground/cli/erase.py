"""The `erase` command."""

import click


@click.command(hidden=True)
def erase() -> None:
    raise click.UsageError("this command is not built yet")
