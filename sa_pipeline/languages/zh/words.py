"""Mandarin's words, as rjieba finds them. It is slow to load, so it is imported on use."""
# ruff: noqa: SIM905

from sa_pipeline.languages.text import simplified

_NOUN_TAGS = ("n", "ns", "nt", "nz")
"""People's names are left out, since it guesses them too freely."""
_NO_SUBJECT = """
    时候 东西 事情 问题 方面 情况 感觉 时间 地方 大家 部分 人们 名字 样子 意思 有点 干嘛 老师
    专门 专程 大量 原因 结果 过程 方式 基本上 事实上 一会 小时 不太 有人 人家 个人 本人 谢谢 原本
    整体 全部 点儿 有力 大哥 大姐 先生 女士
""".split()


def cut_words(text: str) -> list[str]:
    import rjieba

    return list(rjieba.cut(simplified(text)))


def nouns(text: str) -> list[str]:
    import rjieba

    # Without the HMM, which makes nouns of a recogniser's mistakes.
    found = (word for word, tag in rjieba.tag(text, False) if tag in _NOUN_TAGS)
    return [word for word in found if len(word) > 1 and word not in _NO_SUBJECT]
