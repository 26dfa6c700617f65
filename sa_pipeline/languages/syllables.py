"""How many syllables a transcript has when it is spoken."""

import re
import unicodedata

from sa_pipeline.languages.spoken import spoken_text
from sa_pipeline.languages.text import CHINESE_LANGUAGES, HAN

_HAN = re.compile(f"[{HAN}]")
# 儿 only colours the syllable before it, except where it is a word's own syllable.
_ERHUA = re.compile(r"(?<=[这那哪点会玩事块味劲头门孩伙空们样边])儿(?![童子女科歌])")
# Subtitles describe sounds in brackets; nobody says these.
_NOT_SPOKEN = re.compile(r"\[[^\[\]]*\]|<[^<>]*>|【[^【】]*】")
_LATIN_WORD = re.compile(r"[A-Za-z]+(?:'[A-Za-z]+)?")
_MAX_UNREAD_SHARE = 0.2
"""A number with several readings counts a syllable a digit, if that is so little of the whole."""

_VOWEL_GROUP = re.compile(r"(?:[aeiou]|y(?![aeiou])|(?<=[^aeiou])y)+")
_SILENT_E = re.compile(
    r"[aeiouy].*(?:(?:[^aeiouyl]|(?<=[aeiouylr])l|[gq]u)e(?:ly|ment|ments|ful|fully|less|ness)?"
    r"|(?:[^aeiouytdlr]|(?<=[aeiouylrw])[lr]|[gq]u)ed"
    r"|(?:[^aeiouysxzcghl]|(?<=[aeiouylr])l|th|[gq]u)es)$"
    r"|^(?:some|there|where|home|life|fire|fore|safe|care|else)[^aeiouyrdsn]|^every|^eye|^busine"
    r"|^ninet"
)
_SECOND_VOWEL = re.compile(
    r"[^ctsg]ia|[cts]iat|[^ctsgxhnl]io|iu|[^gq]ua|[^gq]ue[ln]|[aeiouy]ings?$|^i?dea(?=s?$)|^area"
    r"|[^pg]eo|oe[mt]|[^r]ie(?:t|nc|nt)|..[^aeiou]ie(?:r|st)$|creat(?!u)|(?:s|th)ms?$|[^aeiou]n't$"
)


def count_syllables(text: str, language: str | None) -> int | None:
    """None unless the text is Chinese, English or a mix of the two."""
    text = _NOT_SPOKEN.sub(" ", unicodedata.normalize("NFKD", text).replace("’", "'"))
    text = "".join(letter for letter in text if not unicodedata.combining(letter))
    is_chinese = language in CHINESE_LANGUAGES
    if not is_chinese and language != "en":
        return None
    if any(letter.isalpha() for letter in _HAN.sub("", _LATIN_WORD.sub("", text))):
        return None
    is_shouted = text.isupper() and not is_chinese
    text = spoken_text(text, "zh" if is_chinese else "en") or text
    unread = sum(map(str.isdigit, text))
    count = unread + len(_HAN.findall(_ERHUA.sub("", text)))
    count += sum(_word_syllables(word, is_shouted) for word in _LATIN_WORD.findall(text))
    return count if count and unread <= _MAX_UNREAD_SHARE * count else None


def _word_syllables(word: str, is_shouted: bool) -> int:
    is_spelled = word.isupper() and len(word) <= 3 and not is_shouted and "'" not in word
    if is_spelled:
        return len(word) + 2 * word.count("W")
    word = word.lower()
    stem = word.partition("'")[0]
    count = len(_VOWEL_GROUP.findall(stem)) - bool(_SILENT_E.search(stem))
    return max(1, count + len(_SECOND_VOWEL.findall(word)))
