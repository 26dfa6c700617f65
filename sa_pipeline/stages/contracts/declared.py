"""The fields that a stored recording has beside the built-in ones, whatever the profile is now."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from sa_pipeline.config.own_fields import Declaration
from sa_pipeline.config.wording import words_of
from sa_pipeline.schema.fields import Field, Words
from sa_pipeline.schema.tables import CONTRACTS
from sa_pipeline.store.pointer import ResultInfo


def own_fields_of(results: Mapping[str, ResultInfo]) -> dict[str, Field]:
    info = results.get(CONTRACTS.name)
    stored = info.settings.get("fields", {}) if info else {}
    return {name: Declaration(**each).as_field(name) for name, each in sorted(stored.items())}


def merged(declarations: Iterable[Field]) -> dict[str, Field]:
    """Recordings may declare one name in different ways. The result has the classes of each."""
    fields: dict[str, Field] = {}
    for field in sorted(declarations, key=repr):
        known = fields.get(field.name, field)
        classes = tuple(dict.fromkeys((*known.classes, *field.classes)))
        words = []
        for each in known.words:
            both = words_of(field, each.language) | words_of(known, each.language)
            words.append(Words(each.language, each.title, tuple(both[c].label for c in classes)))
        fields[field.name] = replace(
            known, classes=classes, is_list=known.is_list or field.is_list, words=tuple(words)
        )
    return fields
