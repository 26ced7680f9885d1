"""`figureground serve`."""

import click

from figureground.cli import options
from figureground.cli.output import tell
from figureground.core.errors import needs_extra


@click.command()
@click.argument("source", required=False, metavar="[PHOTO_OR_DIR_OR_CLIP]")
@click.option("--port", type=click.IntRange(0, 65535), default=8731, show_default=True, help="0 takes any free port.")
@click.option("--host", default="127.0.0.1", show_default=True, help="Any address but loopback needs a token.")
@click.option(
    "--token",
    envvar="FIGUREGROUND_TOKEN",
    show_envvar=True,
    help="Required of every request; made for you if one is needed.",
)
@click.option("--no-browser", is_flag=True, help="Do not open the page.")
@click.option("--label-studio", metavar="URL", help="The one address from which photos may be fetched.")
@click.option("--label-studio-token", envvar="LABEL_STUDIO_API_KEY", show_envvar=True, help="Its access token.")
@options.method
@options.quality
@options.model
def serve(
    source: str | None,
    port: int,
    host: str,
    token: str | None,
    no_browser: bool,
    label_studio: str | None,
    label_studio_token: str | None,
    method: str | None,
    quality: str,
    model: str | None,
) -> None:
    """Open the editor and the HTTP service, on a photo, a folder of photos, the output of `label`, or a clip."""
    with needs_extra("serve"):
        from figureground.server import Settings, listen

    server = listen(Settings(source, token, label_studio, label_studio_token, method, quality, model), host, port)
    tell(f"figureground is at {server.url}  (Ctrl+C stops it)")
    server.run(browser=not no_browser)
