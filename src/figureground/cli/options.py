"""Options that several commands share."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path, readable=False)
BOX = "X0,Y0,X1,Y1"
method = click.option(
    "--method",
    type=click.Choice(["network", "adaptive"]),
    help="network, the default; or adaptive, in which nothing is trained.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
