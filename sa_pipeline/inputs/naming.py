"""The many names that people give one column or key."""

import re

from sa_pipeline.inputs.text import snake_case

# Remarks in a header, as in "Language (optional)".
_ANYWHERE = "the of optional required 的 选填 可选 必填"


def letters(name: str) -> str:
    """`File Name`, `file_name` and `filename` are the same."""
    return snake_case(name).replace("_", "")


class Naming:
    """The names that are one head word and any fillers, which add nothing to its meaning.

    Any other word makes it another thing: `language code` is the language, `native language` not.
    """

    def __init__(self, heads: str, fillers: str = "") -> None:
        """Both are patterns between spaces."""
        head = "|".join(heads.split())
        filler = "|".join(f"{fillers} {_ANYWHERE}".split())
        self._pattern = re.compile(f"(?:{filler})*(?:{head})(?:{filler})*")

    def __contains__(self, name: object) -> bool:
        return bool(self._pattern.fullmatch(letters(str(name))))


LANGUAGE = Naming(
    "languages? lang 语言 语种 語言 語種",
    r"code tag name iso(?:639[123]?)? bcp47 spoken detected audio recording speech "
    "代码 代碼 编码 名称 类型 音频 录音 语音",
)
