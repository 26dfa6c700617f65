"""What a subtitle describes or sings, as against what is said."""

import re

BRACKETED = r"\[[^\[\]]*\]|【[^【】]*】|〔[^〔〕]*〕|[(（][^()（）]*[)）]"

_SOUND = re.compile(
    r"\b(music|laugh|applau|clap|cheer|cough|sigh|gasp|groan|grunt|moan|sob|cry|cries|sniff|sneez"
    r"|scream|shout|yell|whisper|chuckl|giggl|scoff|snort|breath|exhal|inhal|pant|clears|hums\b"
    r"|humming|sing(s|ing)\b|song\b|whistl|beep|buzz|ring(s|ing)\b|knock|door|phone|footstep|bark"
    r"|thunder|gunshot|explosion|siren|static|noise|silence|pause|inaudible|indistinct|crosstalk"
    r"|unintelligible|foreign|speak(s|ing)\b|blank_audio|stammer|stutter|mumbl|murmur|chatter)"
    r"|笑|哭|咳|叹|嘆|喘|[音配][乐樂]|[声聲响響]|鼓掌|[欢歡]呼|尖叫|[静靜噪杂雜]音|沉默|停[顿頓]|[听聽]不清|唱",
    re.IGNORECASE,
)
_DESCRIPTION = re.compile(rf"{BRACKETED}|(?<![\w*])\*[^*]+\*(?![\w*])")
_NOTES = "♩♪♫♬🎵🎶"
# A lone note opens or closes lyrics that run over several lines.
_LYRICS = re.compile(rf"[{_NOTES}].*\w.*[{_NOTES}]|^# .*|^.* #$")
_LEFT_OVER = re.compile(r"^[\s,.:;，。：；、]+(?<!\.\.)|(?<=[,，。.?!？！])\s*[,，。]")


def names_a_sound(text: str) -> bool:
    return bool(_SOUND.search(text))


def without_sounds(line: str) -> str:
    """The line without descriptions and lyrics; empty if no word is left."""
    said = _LYRICS.sub("", _DESCRIPTION.sub(_kept, line))
    if any(note in said for note in _NOTES) or not any(map(str.isalnum, said)):
        return ""
    if said == line:
        return line
    return re.sub(r" (?=[,.?!，。？！])", "", " ".join(_LEFT_OVER.sub("", said).split()))


def _kept(found: re.Match[str]) -> str:
    """Round brackets and stars inside a sentence may hold an aside or a stress, which is spoken."""
    text, before, after = found[0], found.string[: found.start()], found.string[found.end() :]
    if text[1:-1].isdigit():
        return text
    if text[0] == "*":
        is_spoken = bool(before or after)
    else:
        is_in_sentence = bool(re.search(r"[\w,，]\s*$", before) and after)
        is_spoken = text[0] in "(（" and is_in_sentence
    if is_spoken and not names_a_sound(text):
        return text
    return " " if re.search(r"[!-~]$", before) and re.match(r"[A-Za-z]", after) else ""
