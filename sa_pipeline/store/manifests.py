"""The manifests that recordings have rows in, each as it looked when it was last followed."""

from collections.abc import Collection

from pydantic import TypeAdapter

from sa_pipeline.files import write_bytes
from sa_pipeline.store.registry import Registry
from sa_pipeline.store.sightings import FileState
from sa_pipeline.store.spares import read_disposable

_STATES = TypeAdapter(dict[str, FileState | None])


def followed_manifests(registry: Registry) -> dict[str, FileState | None]:
    home = registry.home
    states = read_disposable(home.manifests_path, _STATES.validate_json)
    if states is None:
        known = registry.all(with_superseded=True)
        states = {row.manifest: None for each in known for row in each.statements.values()}
        write_bytes(home.manifests_path, _STATES.dump_json(states))
    return states


def note_manifest(registry: Registry, manifest: str, state: FileState | None) -> None:
    """With no state, it is read again at the next chance."""
    with registry.home.lock("manifests"):
        states = followed_manifests(registry)
        if (manifest, state) not in states.items():
            write_bytes(registry.home.manifests_path, _STATES.dump_json(states | {manifest: state}))


def start_following(registry: Registry, manifests: Collection[str]) -> None:
    for manifest in set(manifests) - followed_manifests(registry).keys():
        note_manifest(registry, manifest, None)
