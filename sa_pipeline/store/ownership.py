"""Whether a file's labels may go to an output: only over what this home wrote for that file."""

from pathlib import Path

from sa_pipeline.store.claims import read_claim
from sa_pipeline.store.home import Home
from sa_pipeline.store.pointer import read_pointer
from sa_pipeline.store.registration import Registration, sound_registration
from sa_pipeline.store.sightings import holds_other_audio, last_at


def refusal(home: Home, source: Path, output: Path) -> str | None:
    """Why not, if they may not."""
    target = home.portable(output)
    claim = read_claim(home, target)
    owner = sound_registration(home, claim.recording_id) if claim else None
    if owner and (rival := _rival_source(home, owner, source, output)):
        return (
            f"{output} holds the labels of {rival}, and those of {source} would "
            f"replace them: choose another --out, or `remove {owner.recording_id}`"
        )
    if output.exists() and not (claim and claim.written_sha256):
        known = owner or last_at(home, source)
        # A run may have stopped before it noted what it wrote, or the note may be lost.
        if not (known and target in known.outputs_of(str(source))):
            return not_ours(home, output)
    return None


def not_ours(home: Home, output: Path) -> str:
    return (
        f"{output} exists, and was not written by the home {home.root}: "
        "set SA_HOME to the home that wrote it, move it, or choose another --out"
    )


def _rival_source(home: Home, owner: Registration, source: Path, output: Path) -> str | None:
    """Another file whose labels are at this output, or are due there."""
    target = home.portable(output)
    sources = [file for file in owner.outputs if target in owner.outputs_of(file)]
    sources = sources or list(owner.outputs)  # it has moved on to another --out, or name
    if owner.superseded_by or str(source) in (*sources, owner.also_current.get(target)):
        return None
    is_due = target in owner.outputs.values() and Path(sources[0]).exists()
    if not (output.exists() or (is_due and not read_pointer(home, owner.recording_id).failure)):
        return None
    is_same_audio = source.is_file() and not holds_other_audio(home, source, owner.sha256)
    return None if is_same_audio else sources[0]
