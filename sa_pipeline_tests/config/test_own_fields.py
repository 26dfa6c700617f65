import pytest

from sa_pipeline.config.loading import Choice
from sa_pipeline.errors import UsageError


def declared(tmp_path, text, *assignments):
    (tmp_path / "mine.yaml").write_text(f"fields:\n  {text}\n", encoding="utf-8")
    choice = Choice().changed(str(tmp_path / "mine.yaml"), assignments)
    choice.resolve()
    saved = Choice.model_validate_json(choice.model_dump_json())
    return {name: each.as_field(name) for name, each in saved.resolve().own_fields.items()}


@pytest.mark.parametrize(
    "classes",
    ["[v1.0, 'no']", "{v1.0: , 'no': }", "[{v1.0: {zh: 一}}, 'no']", "'v1.0， no'"],
)
def test_classes_may_be_written_in_several_ways(tmp_path, classes):
    (field,) = declared(tmp_path, f"take: {{definition: Which., classes: {classes}}}").values()
    assert field.classes == field.words_in("en").classes == ("v1.0", "no")


def test_set_declares_changes_and_takes_away(tmp_path):
    fields = declared(
        tmp_path,
        "take: {definition: Which., classes: {a: , b: }}\n  old: {definition: Old., classes: [a]}",
        "fields.take.classes=[b, c]",
        "fields.old=null",
        "fields.role.definition=[sic] Part: who, no?",
        "fields.role.classes=no,1",
        "fields.role.title.zh=角色",
    )
    assert {name: each.classes for name, each in fields.items()} == {
        "role": ("no", "1"),
        "take": ("b", "c"),
    }
    assert fields["role"].definition == "[sic] Part: who, no?"
    assert [each.title for each in fields["role"].words] == ["角色", "role"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("emotion: {definition: d, classes: [a]}", "fields.emotion: .* use that name"),
        ("loudness: {definition: d, classes: [a]}", "fields.loudness: .* use that name"),
        ("My Field: {definition: d, classes: [a]}", "a name is up to 40"),
        ("no: {definition: d, classes: [a]}", "a name is up to 40"),
        ("x: {definition: d, classes: [yes, no]}", "fields.x.classes is True: .*quote it"),
        ("x: {definition: d, classes: {on: {zh: 开}}}", "fields.x.classes is True: .*quote it"),
        ("x: {definition: d, classes: [1, 2]}", "fields.x.classes is 1: .*quote it"),
        ("x: {definition: d, classes: {a: no}}", "fields.x.classes is False: .*quote it"),
        ("x: {definition: d, classes: []}", "at least one class"),
        ("x: {definition: d, classes: [a, ' ']}", "text of 1 to"),
        ("x: {definition: d, classes: [a_b, A b]}", "'a b' stands for more than one class"),
        ("x: {definition: d, classes: {a: 好, b: 好}}", "'好' stands for more than one class"),
        ("x: {definition: d, classes: [a, unknown]}", "'unknown' cannot be a class"),
        ("x: {definition: d, classes: [a, none], is_list: true}", "'none' cannot be a class"),
        ("x: {definition: d, classes: ['a, b']}", "a comma"),
        ("x: {definition: d, classes: [a], evidence: [audio]}", "evidence is 'audio': .*'clip'"),
        ("x: {definition: d, classes: [a], evidence: [labels]}", "not `labels`"),
        ("x: {definition: d, clases: [a]}", "Did you mean 'fields.x.classes'"),
        ("x: {classes: [a]}", "fields.x.definition is missing"),
        ("x: {definition: d, classes: [a], backend: openai}", "package.module:function or person"),
        ("x: [a, b]", "give it a definition and classes"),
    ],
)
def test_a_bad_declaration_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        declared(tmp_path, text)
