"""Finds a person's words where another text repeats them."""

import re
from collections.abc import Iterable, Iterator

from sa_pipeline.schema.stretches import Stretches
from sa_pipeline.stages.reviews.served_reviewer import MIN_QUOTE_BYTES

_IN_MARKS = re.compile(r"""[“"「『‘]([^“”"「」『』]+?)[”"」』’]""")


class Quotes:
    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = [" ".join(text.split()).lower() for text in texts]
        self._runs = {text[start:end] for text in self._texts for start, end in _runs(text)}

    def removed_from(self, text: str) -> str:
        """A run of their words goes, and so does a shorter one in quotation marks."""
        found = [(a, b) for a, b in _runs(text) if text[a:b].lower() in self._runs]
        found += [
            match.span(1)
            for match in _IN_MARKS.finditer(text)
            # An inference ends a question with a mark that its speaker's text may lack.
            if (words := match[1].lower().rstrip("?？"))
            if any(words in own for own in self._texts)
        ]
        for start, end in reversed(list(Stretches(found))):
            text = f"{text[:start]}…{text[end:]}"
        return text

    def are_in(self, text: str | None) -> bool:
        return text is not None and self.removed_from(text) != text


def _runs(text: str) -> Iterator[tuple[int, int]]:
    """From each character on, the shortest run that is too long to recur by chance."""
    for start in range(len(text)):
        size = 0
        for end in range(start, len(text)):
            size += len(text[end].encode())
            if size >= MIN_QUOTE_BYTES:
                yield start, end + 1
                break
