"""The model card's tables: how often each kind of answer is given, and how often it is right."""

from collections import Counter
from collections.abc import Mapping, Sequence

from sa_pipeline.models.hearing import Claims
from sa_pipeline.models.windows import Head
from sa_pipeline.schema.fields import COARSE_CLASSES
from training.claims import Trial, is_right
from training.corpus import NEVER_TRAINED_ON, Row

Answers = Sequence[tuple[Row, str | None]]
"""Each clip, and what is stated of it."""


def table(field: str, trials: Sequence[Trial], heads: Mapping[str, Head], claims: Claims) -> str:
    groups: dict[str, list[tuple[Row, str | None]]] = {}
    for trial in sorted(trials, key=lambda each: each.row.source):
        row = trial.row
        stated = next(iter(claims.earned(field, trial.scores(heads, field), row.language)), None)
        names = [row.source, "all", *["never trained on"] * (row.dataset in NEVER_TRAINED_ON)]
        if field != "emotion" and row.age == "child":
            names = ["children"] if field == "gender" else ["children", *names]
        for name in names:
            groups.setdefault(name, []).append((row, stated))
    coarse = COARSE_CLASSES.get(field, {})
    lines = [[field, "clips", "a class", "right"] + ["coarse", "right", "constant"] * bool(coarse)]
    lines.append(["---"] * len(lines[0]))
    for name in sorted(groups, key=("children", "never trained on", "all").__contains__):
        answers = groups[name]
        fine = [each for each in answers if each[1] and each[1] not in coarse]
        line = [name, str(len(answers)), *_cells(field, fine, len(answers))]
        if coarse:
            rough = [each for each in answers if each[1] in coarse]
            best = Counter(c for row, _ in answers for c in coarse if is_right(field, c, row))
            line += _cells(field, rough, len(answers))
            line.append(_percent(max(best.values(), default=0), len(answers)))
        lines.append(line)
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) + "\n"


def _cells(field: str, answers: Answers, of: int) -> list[str]:
    right = sum(is_right(field, stated, row) for row, stated in answers)
    return [_percent(len(answers), of), _percent(right, len(answers))]


def _percent(part: int, whole: int) -> str:
    return f"{100 * part / whole:.1f}%" if whole else "-"
