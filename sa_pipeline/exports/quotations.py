"""An inference quotes the question that it answers, which may be one that is not exported."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

from sa_pipeline.config.inference_wording import inference_words
from sa_pipeline.config.templates import fill
from sa_pipeline.config.wording import load_wording
from sa_pipeline.schema.annotations import Annotation
from sa_pipeline.schema.fields import LabelLanguage
from sa_pipeline.stages.annotations.inference import MAX_QUOTED_BYTES

# Greedy and held to a question's end, as the question may have quotation marks of its own.
_QUESTION = rf"""(.{{0,{MAX_QUOTED_BYTES}}}[?？吗][\s"'”’」』）)!！。]*)"""


def quoting_only_each_other(rows: Sequence[Annotation]) -> list[Annotation]:
    """The words of a segment that was rejected or not selected must not come along in another."""
    exported = "\n".join(" ".join(row.text.split()) for row in rows)
    replies = [_reply(language) for language in get_args(LabelLanguage)]

    def unquoted(row: Annotation) -> Annotation:
        text = row.contextual_inference or ""
        for quoting, plain in replies:
            # The question mark may be the inference's own.
            if (found := quoting.search(text)) and found[1].rstrip("?？") not in exported:
                return replace(row, contextual_inference=text.replace(found[0], plain))
        return row

    return list(map(unquoted, rows))


def _reply(language: LabelLanguage) -> tuple[re.Pattern[str], str]:
    """What follows the other speaker's name: with the question, and without it."""
    question = fill(load_wording(language).punctuation.quoted, text="\1")
    quoting, plain = (
        fill(inference_words(language).question, other="\0", quotation=each).rpartition("\0")[2]
        for each in (question, None)
    )
    if "\1" not in quoting:  # a wording of the user's, which quotes nothing there
        return re.compile("(?!)"), plain
    return re.compile(_QUESTION.join(map(re.escape, quoting.split("\1")))), plain
