"""`figureground evaluate`."""

import json
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from figureground.cli import options
from figureground.cli.output import progress_bar, tell
from figureground.core.choices import METHODS


@click.command()
@click.argument("annotations")
@click.option("--images", metavar="DIR", help="The photos' folder, if they are not near the annotations.")
@click.option(
    "--method",
    multiple=True,
    default=["network"],
    type=click.Choice(list(METHODS)),
    help="A method to measure, network by default; repeat it for several.",
)
@options.quality
@options.model
@click.option("--margin", default=0.05, show_default=True, help="Grow each tight box by this share on each side.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Measure a random sample of N photos.")
@click.option("--hypotheses/--no-hypotheses", default=True, help="Whether to score the best hypothesis too.")
@click.option(
    "-o", "--output", type=options.PATH, default="evaluation.html", show_default=True, help="The page of worst cuts."
)
@click.option("--spectral", is_flag=True, help="Give the spectral ownership paper's tables for these borders instead.")
@options.as_json
def evaluate(annotations: str, images: str | None, output: Path, spectral: bool, as_json: bool, **chosen: Any) -> int:
    """Measure cuts against your own masks, with grabCut beside them.

    ANNOTATIONS holds masks or polygons in any format that `label` reads, or is a folder of photos and mask pictures.
    """
    from figureground import evaluation
    from figureground.evaluation import page

    source = click.get_current_context().get_parameter_source
    if spectral and (given := [name for name in (*chosen, "output") if source(name) != ParameterSource.DEFAULT]):
        raise click.UsageError(f"--{given[0]} is for cuts, and does not go with --spectral")
    result: evaluation.Evaluation | evaluation.SpectralTables
    with progress_bar("photos") as advance:
        if spectral:
            result = evaluation.evaluate_spectral(annotations, images=images, progress=advance)
        else:
            page.check_target(output)
            result = evaluation.evaluate(annotations, images=images, progress=advance, **chosen)
    for line in page.remarks(result.failures, result.notes):
        tell(line)
    click.echo(json.dumps(result.to_dict()) if as_json else str(result))
    if isinstance(result, evaluation.Evaluation):
        tell(f"The worst cuts are in {result.save(output)}.")
    return int(bool(result.failures))
