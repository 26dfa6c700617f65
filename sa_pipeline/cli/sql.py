"""`sql`."""

import click

from sa_pipeline.cli.options import json_option
from sa_pipeline.cli.printing import print_json, print_table


@click.command()
@click.argument("query")
@json_option
def sql(query: str, as_json: bool) -> None:
    """Run a read-only query. There is a view named for each asset."""
    from sa_pipeline.engine.following import follow_manifests
    from sa_pipeline.store import catalog
    from sa_pipeline.store.home import Home

    home = Home.existing()
    follow_manifests(home)
    names, rows = catalog.query(home, query)
    if not as_json:
        print_table(names, rows)
        return
    # A join can give two columns one name, and an object cannot.
    keys = [
        f"{name}_{names[:index].count(name)}" if name in names[:index] else name
        for index, name in enumerate(names)
    ]
    print_json([dict(zip(keys, row, strict=True)) for row in rows])
