"""The final JSON files."""

import hashlib
import json
import logging
from collections.abc import Iterable
from pathlib import Path

from sa_pipeline.errors import UsageError
from sa_pipeline.files import file_sha256, write_text
from sa_pipeline.inputs.plan import PlannedFile
from sa_pipeline.schema.tables import ANNOTATIONS
from sa_pipeline.store.claims import Claim, read_claim, write_claim
from sa_pipeline.store.home import Home
from sa_pipeline.store.pointer import ResultInfo, read_pointer
from sa_pipeline.store.registry import Registration, Registry
from sa_pipeline.store.results import read_frame

logger = logging.getLogger(__name__)

_OUR_KEYS = {"recording_id", "segment_id", "classes", "confidence", "measures"}


def write_outputs(home: Home, registration: Registration) -> None:
    """Write the current annotations for each of the recording's names, where they differ."""
    recording_id = registration.recording_id
    info = read_pointer(home, recording_id).results[ANNOTATIONS.name]
    errors = []
    for output in registration.outputs.values():
        try:
            _write_output(home, output, recording_id, info)
        except OSError as error:
            errors.append(error)
    # One folder that is out of reach, such as an unplugged drive, must not stop the others.
    if len(errors) == len(registration.outputs):
        raise errors[-1]
    for problem in errors:
        logger.warning("an output of %s was not written: %s", recording_id, problem)


def _write_output(home: Home, output: str, recording_id: str, info: ResultInfo) -> None:
    claim = read_claim(home, output) or Claim(recording_id=recording_id)
    if claim.recording_id != recording_id:
        return
    path = home.root / output
    found = file_sha256(path) if path.is_file() else None
    if (found, info.content_hash) == (claim.written_sha256, claim.written_from):
        return
    records = read_frame(home, recording_id, info).to_dicts()
    text = json.dumps(records, ensure_ascii=False, indent=2) + "\n"
    wanted = hashlib.sha256(text.encode()).hexdigest()
    if found and found not in (wanted, claim.written_sha256):
        is_of_another_home = claim.written_sha256 is None and _looks_like_output(path)
        if not is_of_another_home:
            kept = path.replace(path.with_name(f"{path.name}.edited-{found[:8]}"))
            logger.warning("%s had been edited; that version is kept as %s", path, kept.name)
    if found != wanted:
        write_text(path, text)
    claim = Claim(recording_id=recording_id, written_sha256=wanted, written_from=info.content_hash)
    write_claim(home, output, claim)


def refuse_to_overwrite(home: Home, files: Iterable[PlannedFile]) -> None:
    """Raise if an output would replace a reference, or the labels of another file."""
    registry = Registry(home)
    for file in files:
        claim = read_claim(home, home.portable(file.output))
        is_written = claim is not None and claim.written_sha256 is not None
        if not is_written and file.output.exists() and not _looks_like_output(file.output):
            raise UsageError(
                f"{file.output} exists and is not an output of sa-pipeline (a reference or "
                "timeline?): move it or choose another --out"
            )
        if claim and registry.has(claim.recording_id):
            owner = registry.get(claim.recording_id)
            if rival := _rival_source(home, owner, file):
                raise UsageError(
                    f"{file.output} holds the labels of {rival}, and those of {file.source} would "
                    f"replace them: choose another --out, or `remove {owner.recording_id}`"
                )


def _rival_source(home: Home, owner: Registration, file: PlannedFile) -> str | None:
    """Another file whose labels are at this output, or are due there."""
    output = home.portable(file.output)
    sources = [source for source, path in owner.outputs.items() if path == output]
    if owner.superseded_by or not sources or str(file.source) in sources:
        return None
    is_due = Path(sources[0]).exists() and not read_pointer(home, owner.recording_id).failure
    if not (is_due or file.output.exists()):
        return None
    is_same_audio = file.source.is_file() and file_sha256(file.source) == owner.sha256
    return None if is_same_audio else sources[0]


def _looks_like_output(path: Path) -> bool:
    try:
        records = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return False
    return isinstance(records, list) and all(
        isinstance(record, dict) and record.keys() >= _OUR_KEYS for record in records
    )
