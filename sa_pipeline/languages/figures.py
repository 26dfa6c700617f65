"""Finds the numbers in a text, each with the signs that are read with it."""

import re
from dataclasses import dataclass
from decimal import Decimal

from num2words import num2words

FIGURE = re.compile(
    r"(?:\([0-9]{3}\) ?)?[$£€¥]?[0-9]+(?:(?:,(?=[0-9]{3}(?![0-9]))|[-–—~～.:：/])[0-9]+)*"
    r"(?: ?%|(?:st|nd|rd|th|'?s)\b| (?:thousand|[mb]illion|trillion)\b|[万亿]+)?"
)
AMOUNT = r"(?P<whole>0|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,3}|[1-9][0-9]{0,11})(?:\.(?P<part>[0-9]+))?"
MAX_DIGITS = 12
_SIGNS = "+±×÷*=^/#°℃℉‰′″~～$£€¥₹₩₽−"


@dataclass(frozen=True, slots=True)
class Figure:
    written: str
    before: str
    after: str

    def matches(self, pattern: str) -> re.Match[str] | None:
        return re.fullmatch(pattern, self.written)

    def follows(self, pattern: str) -> bool:
        return bool(re.search(f"(?:{pattern}) ?$", self.before, re.IGNORECASE))

    def precedes(self, pattern: str) -> bool:
        return bool(re.match(f" ?(?:{pattern})", self.after, re.IGNORECASE))

    @property
    def digits(self) -> list[int]:
        return [int(digit) for digit in re.findall("[0-9]", self.written)]

    @property
    def has_unread_sign(self) -> bool:
        """Part of a sum, a range or a name: `-5`, `3 + 4`, `5G`, `.5`."""
        is_attached = re.search(r"(?:[A-Za-z]|(?<![A-Za-z])[-.])$", self.before) or re.match(
            "[A-Za-z%]", self.after
        )
        is_beside = self.follows(f"[{_SIGNS}]|[0-9] [-–]") or self.precedes(f"[{_SIGNS}]")
        return bool(is_attached) or is_beside


def spelled(digits: str, language: str) -> str:
    if len(digits) > MAX_DIGITS or re.match("0[0-9]", digits):
        return " ".join(num2words(int(digit), lang=language) for digit in digits if digit != ".")
    return num2words(int(digits) if digits.isdigit() else Decimal(digits), lang=language).casefold()
