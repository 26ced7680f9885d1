"""Options that several commands share."""

from pathlib import Path

import click

from figureground.core.choices import METHODS, QUALITIES

PATH = click.Path(path_type=Path, readable=False)
BOX = "X0,Y0,X1,Y1"
method = click.option(
    "--method",
    type=click.Choice(list(METHODS)),
    help="network, the default; adaptive or paper, which use no weights; or sam, for SAM 2.1.",
)
quality = click.option(
    "--quality",
    type=click.Choice(QUALITIES),
    default="fine",
    help="fine, the default, for outlines at full size; or fast, for a quick look.",
)
model = click.option("--model", metavar="NAME", help="For --method sam: a name on the Hugging Face hub, or a folder.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
