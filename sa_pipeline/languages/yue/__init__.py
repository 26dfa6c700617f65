"""Cantonese, which is measured and written much as Mandarin is."""

from dataclasses import replace

from sa_pipeline.languages import zh

LANGUAGE = replace(
    zh.LANGUAGE,
    code="yue",
    accent="cantonese",
    borrows_numbers=True,
    # After one sentence of each, Whisper writes Cantonese as it is said, and Mandarin too.
    prompts=("我唔知係咪咁嘅。我不知道是不是这样的。",),
    # Shown Mandarin too, it still translates now and then.
    prompts_if_given=("我唔知係咪咁嘅。佢哋而家喺度食緊嘢，冇咩問題啦。",),
    nouns=None,
)
