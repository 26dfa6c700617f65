"""Mandarin."""

import re

from sa_pipeline.languages import Language
from sa_pipeline.languages.text import BREAK, BROKEN_OFF, HAN, simplified
from sa_pipeline.languages.zh import numbers, words, writing

# 儿 only colours the syllable before it, except where it is a word's own syllable.
_ERHUA = re.compile(r"(?<=[这那哪点会玩事块味劲头门孩伙空们样边])儿(?![童子女科歌])")

LANGUAGE = Language(
    "zh",
    script=HAN,
    mixes_with=("en",),
    accent="mandarin",
    is_tonal=True,
    read_number=numbers.read,
    syllables=lambda text: len(re.findall(f"[{HAN}]", _ERHUA.sub("", text))),
    speed_edges=(2.4, 3.3, 5.3, 6.5),
    hesitations=(  # Not 谢谢, nor an opening 嗯.
        "呃+(?!逆)",
        rf"(?<=[{HAN}a-z]){BREAK}+额{BREAK}+(?=\w)",
        rf"(?<=[{HAN}a-z])(?<![嗯啊哦]){BREAK}*嗯{BREAK}*(?![嗯哼啊哦好对是行])(?=\w)",
        rf"(?P<link>就是|那个|一些|然后|因为|所以|但是|如果|可能)(?:{BREAK}*(?P=link))+",
        # Later in a clause, the first may be an object: 给我，我来.
        rf"(?<!\w)(?P<head>[我你他她]们?|[这那]个?)(?:{BREAK}*(?P=head))+(?=\w)",
        r"(?P<thrice>[我你他她这那])(?P=thrice){2,}",
        rf"(?<![a-z])(?P<begun>[{HAN}]{{1,4}}){BROKEN_OFF}(?P=begun)\w",
    ),
    prompts=("嗯，那个，我我觉得就是，呃，这个 project 还还挺 nice 的啊。", ""),
    list_marks=("、", "。"),
    respelled=simplified,
    punctuated=writing.punctuated,
    cut_words=words.cut_words,
    nouns=words.nouns,
    for_scoring=numbers.for_scoring,
)
