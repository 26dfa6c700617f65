"""`review`."""

import os
from contextlib import suppress

import click

from sa_pipeline.ports import HOST, REVIEW_PORT, listen_on


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=REVIEW_PORT, show_default=True)
def review(port: int) -> None:
    """Serve the page for listening to segments and correcting their labels."""
    # Telling stale from done needs the models' revisions, which must not be fetched for it.
    os.environ["HF_HUB_OFFLINE"] = "1"
    from sa_pipeline.store.home import Home

    home = Home.existing()
    listener = listen_on(port)

    import uvicorn

    from sa_pipeline.web.app import create_app

    config = uvicorn.Config(create_app(home), log_level="warning", ws="none", proxy_headers=False)
    click.echo(f"Review {home.root} at http://{HOST}:{port} (Ctrl-C stops)", err=True)
    # The server ends in order, with the corrections applied, and only then passes Ctrl-C on.
    with listener, suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
