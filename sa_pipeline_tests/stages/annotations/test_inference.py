import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sa_pipeline.stages.annotations.acts import read_acts
from sa_pipeline.stages.contracts.keywords import noun_phrases
from sa_pipeline_tests.stages.annotations.turns import inferences

SHOWN = {
    "asks": "Is there anything else. | so are you coming | You left? | 你吃了吗 | 你是不是累了"
    " | 這樣可以嗎。 | 你看看这个行吗 | Is Mr. Li's fee $1.50?",
    "asks_openly": "What is the amount. | which card would you like | 你叫什么？ | 你在哪儿 | 你呢",
    "asks_again": "Sorry? | What did you say? | I'm sorry, could you repeat that?"
    " | 啊？ | 请再说一遍。",
    "checks": "第五题是吧",
    "requests": "Could you send me one? | Please sit down. | 请坐。"
    " | 能不能帮我看一下？ | 老师等一下",
    "thanks": "Thanks a lot. | well thank you so much | 谢谢大家。 | 非常感谢您的支持。",
    "apologises": "I'm so sorry. | Sorry about that. | 对不起，我来晚了。 | 实在抱歉。",
    "declines": "No, thank you. | no thanks | 不用了，谢谢。",
    "greets": "Good morning, everyone. | Hello? | 大家好。",
    "introduces": "My name is Ann Lee. | 我叫李明。",
    "agrees": "I agree. | 对对对 | 没错。",
    "disagrees": "I don't agree. | 我不同意。",
    "parts": "Bye-bye. | 老师再见。 | 好的拜拜",
}
NOT_SHOWN = (
    "Thanks to the rain, we won. | I got no thanks for it. | He left without a thank you note."
    " | I'm not sorry. | I feel sorry for him. | I forget what it is. | What he did was wrong."
    " | When you arrive, call. | What a day! | How nice it is. | She asked, is it late?"
    " | It was big, you know? | Who knows? | They sang “Thank you”. | It is hard to please him."
    " | It was a good morning for a walk. | Had it rained, we would know. | Hi-fi sets are dear."
    " | I refuse to say goodbye. | I wonder is there any point. | Do it now."
    " | 我不知道是不是这样。 | 没什么。 | 我什么都不要。 | 他还在睡觉呢。 | 难道你不知道吗？"
    " | 这不是很好吗？ | 他问我去不去，吃了吗？ | 不用谢。 | 他对不起她。 | 我不好意思说。"
    " | 他申请了贷款。 | 请假要写条。 | 你好像累了。 | 我叫他过来。 | 我们再见面就晚了。"
    " | 是不是都一样。 | 苹果，香蕉，等等。 | 对这件事我没意见。 | 他帮我修好了。 | 吗啡能止痛。"
    " | 你怎么说都行。 | 我知道你在哪儿。 | 这就是为什么我来了。 | 你为什么来并不重要。"
    " | 他连声谢谢都没有。 | 我有没有钱不重要 | 会不会下雨，我不知道。 | 对不对，还得看结果。"
    " | 你喝多了知道吗 | 我早说过，知道吗？ | We went home, which was the best thing."
)


def acts(text, language="zh"):
    return [cued.act for cued in read_acts(text, language).acts]


def reply(first, second, gap_ms=300, speaker="b", **options):
    turns = [(0, 2000, "a", first), (2000 + gap_ms, 9000, speaker, second)]
    return inferences(turns, **options)[1]


@pytest.mark.parametrize(
    ("act", "text"), [(act, text) for act, texts in SHOWN.items() for text in texts.split(" | ")]
)
def test_a_clear_cue_shows_its_act(act, text):
    assert acts(text) == [act]


@pytest.mark.parametrize("text", NOT_SHOWN.split(" | "))
def test_words_that_only_resemble_a_cue_show_nothing(text):
    assert acts(text) == []


def test_other_languages_are_read_by_their_own_cues_and_the_question_mark():
    assert acts("呢个系我嘅，你呢", "yue") == acts("Hi ha molta gent.", "ca") == []
    assert acts("多謝晒。", "yue") == ["thanks"]
    assert acts("Wie geht es dir?", "de") == acts("元気ですか？", "ja") == ["asks"]


def test_a_call_is_told_by_its_acts_and_never_by_what_follows():
    talk = [
        (0, 3000, "a", "Hello, my name is Ann. What is the source account?"),
        (3500, 5000, "b", "My savings account."),
        (5200, 7000, "b", "Could you send me a new card?"),
        (7500, 9000, "a", "Sure. Thank you, goodbye."),
    ]
    told = inferences(talk)
    assert told == [
        "Speaker 1 says hello, introduces themselves and asks about “source account”.",
        "Speaker 2 answers Speaker 1's question “What is the source account?”, "
        "mentioning “savings account”.",
        "Speaker 2 makes a request about “new card”.",
        "Speaker 1 responds to Speaker 2's request, gives thanks and says goodbye.",
    ]
    assert [inferences(talk[: end + 1])[end] for end in range(len(talk))] == told


def test_mandarin_with_what_the_manifest_says():
    options = {"spoken": "zh", "language": "zh", "kind": "网课", "topic": "物理。"}
    assert reply("能找到吗", "能找到，在变压器这一章，谢谢。", **options) == (
        "在这段关于物理的网课录音中，说话人2回答说话人1的提问“能找到吗？”，并表示感谢，提到“变压器”。"
    )


@pytest.mark.parametrize(
    ("first", "second", "options", "told"),
    [
        ("Is it late?", "Uh, no.", {}, "2 answers Speaker 1's question “Is it late?”"),
        ("Is it late?", "Nice hat.", {}, "2 speaks after Speaker 1's question “Is it late?”"),
        ("Who won?", "I don't know.", {}, "2 responds to Speaker 1's question “Who won?”"),
        ("Who won?", "Um.", {}, "2 responds to Speaker 1's question “Who won?”"),
        ("Is it late?", "No.", {"gap_ms": 6000}, "2 speaks after Speaker 1"),
        ("Is it late?", "No.", {"gap_ms": -1500}, "2 speaks after Speaker 1"),
        ("Is it late?", "No.", {"speaker": "a"}, "1 carries on talking"),
        ("Is it late? It looks dark.", "No.", {}, "2 speaks after Speaker 1"),
        ("Is there more? Thank you.", "No.", {}, "2 speaks after Speaker 1"),
        ("Is it as he said? Thanks.", "No.", {}, "2 speaks after Speaker 1"),
        ("anything else today?", "No.", {}, "2 answers Speaker 1's question"),
        ("Could you send", "me one?", {"speaker": "a"}, "1 makes a request"),
        ("我不知道", "是不是这样。", {"speaker": "a"}, "1 carries on talking"),
        ("how can i help you", "one moment", {"speaker": "a"}, "1 makes a request"),
    ],
)
def test_what_a_turn_replies_to(first, second, options, told):
    assert reply(first, second, **options) == f"Speaker {told}."


@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ("I lost my debit card, and the bank is shut.", ["debit card", "bank"]),
        ("The dog barks at a new one.", []),
        ("Have a great day.", []),
        ("这个时候奢侈品品牌很多", ["奢侈品", "品牌"]),
    ],
)
def test_a_subject_is_a_sure_noun_phrase(text, phrases):
    assert noun_phrases(text) == phrases


def test_a_doubtful_text_names_no_subject_and_a_wordless_one_has_no_inference():
    turns = [(0, 900, "a", "I lost my card."), (1000, 1900, "a", "…")]
    assert inferences(turns) == ["Speaker 1 mentions “card”.", None]
    assert inferences(turns, confidence=0.1)[0] == "Speaker 1 says something."


PIECES = [*"吗呢你谢?？.,“”{}[|İ ", "what ", "is there ", "the card", "sorry", "ﬁ", "no "]
texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(texts, texts, st.sampled_from("ab"))
def test_another_segments_words_stand_only_in_the_quoted_question(first, second, speaker):
    told = reply(f"the zebra {first}", second, speaker=speaker) or ""
    assert "zebra" not in re.sub("'s question “.*[?？]”", "", told)
