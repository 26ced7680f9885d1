"""The `figureground` command. Numerical libraries load only when a command runs, so that --help is instant."""

import gc
import os
import sys

import click

from figureground import __version__
from figureground.cli.cut import cut
from figureground.cli.erase import erase
from figureground.cli.evaluate import evaluate
from figureground.cli.label import label
from figureground.cli.order import layers, order
from figureground.cli.output import complain
from figureground.cli.serve import serve
from figureground.cli.track import track
from figureground.core.errors import InputError, MissingExtraError

COMMANDS = [cut, erase, order, layers, label, track, evaluate, serve]
GC_THRESHOLD = 20_000  # New objects between searches for cycles. At Python's own 700, imports take a tenth longer.


@click.group(commands=COMMANDS, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="figureground")
def command() -> None:
    """Separate figure from ground in photos.

    The exit status is 0 for success, 1 if some items of a batch failed, and 2 for input that cannot be used.
    """


def main() -> None:
    # Our matrix products are small, and OpenBLAS's idle threads would spin on the cores that the networks need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(GC_THRESHOLD)
    try:
        status = command(prog_name="figureground", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        status = 2
    except (click.ClickException, InputError, MissingExtraError, OSError, MemoryError) as error:
        complain(error)
        status = 2
    except click.Abort:
        status = 130
    gc.freeze()  # Spares the exit a search for cycles through every library.
    sys.exit(status or 0)
