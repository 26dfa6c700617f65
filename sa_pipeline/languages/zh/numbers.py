"""Mandarin's numbers: the usual reading where there is just one, and a fixed one for scoring."""

import re
import warnings
from collections.abc import Iterable

import cn2an

from sa_pipeline.languages.figures import AMOUNT, Figure
from sa_pipeline.languages.text import simplified

_DIGITS = "零一二三四五六七八九"
_MEASURE = (
    "[个位名人次天年岁周元块毛角米斤吨克倍种条件只本张家台辆项份篇场点秒页套户座所部颗支杯瓶亩枚起千百]"
    "|小时|分钟|公[里斤顷]|[厘毫]米|[美欧日港]元|英镑|平方|平米|星期"
)
_IN_SEQUENCE = "[月日号楼]|年级|年[0-9一二三四五六七八九十]+月"
_TIME_OF_DAY = "[上中下]午|[早晚]上|凌晨|傍晚|[今明昨][晚早]|时间"
_PHONE = "1[3-9][0-9]-?[0-9]{4}-?[0-9]{4}|0[0-9]{2,3}-?[0-9]{7,8}|[48]00-[0-9]{3}-[0-9]{4}"
_THOUSANDS = re.compile(r"(?<![\d.])\d{1,3}(?:,\d{3})+(?!\d)")
_ONE_SPELLING = str.maketrans("〇两幺", "零二一")
_CURRENCIES = {"¥": "元", "$": "美元", "€": "欧元", "£": "英镑"}


def read(figure: Figure) -> str | None:
    if figure.follows("[A-Za-z]-?") or figure.precedes("[A-Za-z]"):
        return None  # It may be said in English.
    if figure.matches(_PHONE) and not figure.precedes(_MEASURE):
        return _spelled(figure.digits).replace("一", "幺")
    if match := figure.matches("([01]?[0-9]|2[0-3])[:：]([0-5][0-9])"):
        # Without a time of day, it may be a score.
        return _time(int(match[1]), int(match[2]), figure) if figure.follows(_TIME_OF_DAY) else None
    if figure.matches("0[1-9]") and figure.precedes("[年分秒]"):
        return _spelled(figure.digits)
    if match := figure.matches(f"(?P<sign>[¥$€£])?{AMOUNT}(?P<unit> ?%|[万亿]+)?"):
        return _integer(figure) if figure.written.isdigit() else _amount(match, figure)
    return None


def for_scoring(text: str) -> str:
    text = _THOUSANDS.sub(lambda match: match[0].replace(",", ""), simplified(text))
    # Telephone numbers and codes are read digit by digit; a hyphen between numbers is no minus.
    text = re.sub(r"(?<![0-9.])(?:0[0-9]+|[0-9]{11,})", lambda match: _spelled(match[0]), text)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # cn2an warns of what it leaves as it is
        return cn2an.transform(re.sub(r"(?<=\w)-", " ", text), "an2cn").translate(_ONE_SPELLING)


def _spelled(digits: Iterable[int | str]) -> str:
    return "".join(_DIGITS[int(digit)] for digit in digits)


def _count(number: int) -> str:
    return re.sub("^二(?=[百千万亿]|$)|(?<=[万亿])二(?=千)", "两", cn2an.an2cn(number))


def _time(hour: int, minute: int, figure: Figure) -> str:
    minutes = "零" * (minute < 10) + cn2an.an2cn(minute) + "分" * (not figure.precedes("分"))
    return f"{_count(hour)}点{minutes if minute else ''}"


def _integer(figure: Figure) -> str | None:
    number = int(figure.written)
    if figure.follows("第"):
        return cn2an.an2cn(number)
    if number > 10 and figure.precedes("年"):
        return _years(number, figure)
    if number == 2:
        if figure.precedes(_IN_SEQUENCE):
            return "二"
        # 两 counts; 二 ends a larger number or a decimal, as in 3万2 and 3点2.
        is_count = figure.precedes(_MEASURE) and not figure.follows("[0-9][点十百千万]")
        return "两" if is_count else None
    if number >= 10 and figure.follows("[0-9]点") and not figure.precedes("分"):
        return None  # a time, or decimals that are read one by one
    # 110, 985 and 12306 are names, read digit by digit, unless they count something.
    is_count = number < 100 or number % 100 == 0 or figure.precedes(f"{_MEASURE}|[多余]")
    return _count(number) if is_count else None


def _years(number: int, figure: Figure) -> str | None:
    """A date is read digit by digit, and a length of time as a count."""
    is_length = figure.precedes("年(?:代|[前来间]|的?(?:历史|时间))") and number < 1000
    if is_length or (number < 100 and number % 10 == 0) or (number > 2100 and number % 100 == 0):
        return _count(number)
    return _spelled(figure.digits) if 1000 < number < 2100 and number % 100 else None


def _amount(match: re.Match[str], figure: Figure) -> str | None:
    whole, unit = int(match["whole"].replace(",", "")), (match["unit"] or "").strip()
    if match["part"]:
        words = f"{cn2an.an2cn(whole)}点{_spelled(match['part'])}"
    else:
        words = cn2an.an2cn(whole) if unit == "%" else _count(whole)
    if unit == "%":
        return None if match["sign"] else f"百分之{'百' if words == '一百' else words}"
    if match["sign"] and figure.precedes("[元块多]|[美欧]元|英镑"):
        return None
    return words + unit + _CURRENCIES.get(match["sign"], "")
