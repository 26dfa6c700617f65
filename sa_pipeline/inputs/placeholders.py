"""What people and programs write in place of a value."""

from sa_pipeline.inputs.naming import letters

_BLANKS = {
    *("", "na", "nan", "null", "none", "nil", "tbd", "tba", "tbc", "todo", "pending"),
    *("tobedetermined", "tobeconfirmed", "无", "暂无", "待定", "待确认", "待补充", "待填"),
}
_AUTOMATIC = {"auto", "automatic", "autodetect", "unknown", "unk", "und", "自动", "未知", "不详"}


def is_blank(text: str) -> bool:
    """It says nothing: `-`, `?`, `#N/A`, `TBD` and the like."""
    return letters(text) in _BLANKS


def is_automatic(text: str) -> bool:
    """It leaves the value to the models."""
    return letters(text) in _AUTOMATIC
