# How the things that a text speaks of are found.

# rjieba's tags for nouns. People's names are left out, since it guesses them too freely.
chinese_tags: [n, ns, nt, nz]

# English has no tagger. A noun phrase is one or two words between an opener and a closer or a mark.
openers: [the, a, an, my, our, your, their, his, which]
# A phrase that opens its clause must end at one of these, or else its last word may be the verb.
auxiliaries: [is, are, was, were, has, have, had, will, would, can, could, should, may, might, must, do, does, did]
closers: [of, in, "on", at, to, for, from, with, by, about, into, between, as, than, and, or, but, that, which, who,
  when, where, because, if, so, i, you, he, she, it, we, they, this, these, those, me, him, her, us, them, there, here,
  not, "no", be, been, very, too, just, also, now, then, today, tomorrow, yesterday, again, please, up, out, "off", down,
  away, back, ago, over, after, before, uh, um, like, said, says, went, came, got, made, took, ran, goes, comes]

# Nouns that name no subject, and other words that pass for nouns.
empty: [time, times, day, thing, things, people, other, others, same, first, last, most, more, least, little, kind,
  sort, part, whole, rest, best, next, good, great, one, ones, lot, bit, few, way, couple, moment, second, minute,
  name, end, fact, question, hundred, thousand, million, two, three, own, while, point, course, matter, help,
  时候, 东西, 事情, 问题, 方面, 情况, 感觉, 时间, 地方, 大家, 部分, 人们, 名字, 样子, 意思, 有点, 干嘛, 老师, 专门,
  专程, 大量, 原因, 结果, 过程, 方式, 基本上, 事实上, 一会, 小时, 不太, 有人, 人家, 个人, 本人, 谢谢, 原本, 整体, 全部,
  点儿, 有力, 大哥, 大姐, 先生, 女士]
