import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sa_pipeline.languages.spoken import spoken_text

CHINESE = {
    "2024年3月2日": "二零二四年三月二日",
    "08年以来的20年，80年代，18年前": "零八年以来的二十年，八十年代，十八年前",
    "5000年的历史": "五千年的历史",
    "涨了3.5%，2%，100%": "涨了百分之三点五，百分之二，百分之百",
    "2个人得了第2名，12个人住2楼": "两个人得了第二名，十二个人住二楼",
    "2万元，2.05亿，1,250元，22000人": "两万元，二点零五亿，一千二百五十元，两万两千人",
    "¥200和$3万": "两百元和三万美元",
    "下午2:05，晚上8:00，3点15分": "下午两点零五分，晚上八点，三点十五分",
    "请拨13800138000": "请拨幺三八零零幺三八零零零",
    "１２０个": "一百二十个",
    "二〇二四年，没有数字。": "二〇二四年，没有数字。",
}
ENGLISH = {
    "In 1984, and since 2005.": "In nineteen eighty-four, and since two thousand and five.",
    "March 5, 2021 or the 22nd": "March fifth, twenty twenty-one or the twenty-second",
    "the 1980s and 90s": "the nineteen eighties and nineties",
    "3.14 is 2.5%": "three point one four is two point five percent",
    "$1, $3.50, $0.01": "one dollar, three dollars and fifty cents, one cent",
    "£2.5 million": "two point five million pounds",
    "12,500 or 250 people": "twelve thousand five hundred or two hundred and fifty people",
    "3:05, 9:00 a.m., 4.30 pm": "three oh five, nine a.m., four thirty pm",
    "(555) 010-4477": "five five five zero one zero four four seven seven",
    "a 5-year-old had COVID-19.": "a five-year-old had COVID-nineteen.",
}
AMBIGUOUS = {
    "zh": "请拨110|98年|2000年|比分21:19|1/3|3-5个|-5度|5G|iPhone 15|选2|302号|1.2.3|25℃|x²|3点14",
    "en": "1500 men|room 101|a 737|3/4|10-20|-5|MP3|5km|at 3:00|at 3.30|5 March|90210|007|.5|3 + 4"
    "|in 1500 cases|a $5 bill|½|他有3个|$5%",
    "de": "3 Tage",
    None: "3",
}


@pytest.mark.parametrize(
    ("language", "text", "spoken"),
    [*(("zh", *pair) for pair in CHINESE.items()), *(("en", *pair) for pair in ENGLISH.items())],
)
def test_numbers_are_written_as_spoken(language, text, spoken):
    assert spoken_text(text, language) == spoken


@pytest.mark.parametrize(
    ("language", "text"),
    [(language, text) for language, texts in AMBIGUOUS.items() for text in texts.split("|")],
)
def test_a_doubtful_reading_is_null(language, text):
    assert spoken_text(text, language) is None


def test_a_text_without_numbers_needs_no_reader():
    assert spoken_text("Guten Tag", "de") == "Guten Tag"


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text("0123456789" * 3 + ",.:-%$ st年万个第", max_size=30), st.sampled_from(["zh", "en"]))
def test_no_digit_is_left(text, language):
    assert not any(map(str.isdigit, spoken_text(text, language) or ""))
