"""Takes out of `contextual_inference` what an export withholds, such as the manifest's topic."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple, get_args

from sa_pipeline.schema.annotations import Annotation
from sa_pipeline.schema.fields import LabelLanguage
from sa_pipeline.schema.tables import ANNOTATIONS, CONTRACTS
from sa_pipeline.stages.annotations.inference import as_told, recording_phrase
from sa_pipeline.stages.contracts.context import MAX_DESCRIPTION_CHARACTERS
from sa_pipeline.store.pointer import ResultInfo

_STORED_EMOTION = (", and sounds ", "，听起来")


class Described(NamedTuple):
    """What the manifest said when the inferences were composed. It may say otherwise by now."""

    kind: str
    topic: str


def described_in(results: Mapping[str, ResultInfo]) -> Described | None:
    """None if the annotations come from other contracts than these."""
    contracts = results.get(CONTRACTS.name)
    used = results[ANNOTATIONS.name].inputs.get(CONTRACTS.name)
    if not contracts or contracts.content_hash != used:
        return None
    return Described(*(contracts.settings.get(key) or "" for key in ("source_kind", "topic")))


def without_manifest(
    rows: Iterable[Annotation], described: Described | None, exported: Mapping[str, str]
) -> list[Annotation]:
    """An inference that cannot be reworded is null, unless a person wrote it."""
    given = described or Described("", "")
    told = _as_told(given)
    public = _as_told(Described(*(value if value in exported.values() else "" for value in given)))
    if described and told == public:
        return list(rows)
    private = [value.casefold() for value, kept in zip(told, public, strict=True) if value != kept]
    phrases = [
        (recording_phrase(*told, language), recording_phrase(*public, language))
        for language in (get_args(LabelLanguage) if private else ())
    ]

    def reworded(row: Annotation) -> str | None:
        text = row.contextual_inference or ""
        for old, new in phrases:
            if old in text:
                return text.replace(old, new, 1)
        # The wording files have changed since, or the manifest had no say in this segment.
        may_tell = not described or any(value in text.casefold() for value in private)
        is_written = "contextual_inference" in row.checked_fields
        return None if may_tell and not is_written else row.contextual_inference

    return [replace(row, contextual_inference=reworded(row)) for row in rows]


def without_emotion(annotation: Annotation) -> str | None:
    """An inference tells no emotion. One stored by an earlier version may, and is then null."""
    text = annotation.contextual_inference
    return None if text and any(phrase in text for phrase in _STORED_EMOTION) else text


def _as_told(described: Described) -> tuple[str, str]:
    return as_told(*(value[:MAX_DESCRIPTION_CHARACTERS] for value in described))
