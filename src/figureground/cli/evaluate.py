"""The `evaluate` command."""

import click


@click.command(hidden=True)
def evaluate() -> None:
    raise click.UsageError("this command is not built yet")
