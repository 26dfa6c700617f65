"""`correct`."""

import dataclasses
from collections import Counter
from typing import TYPE_CHECKING

import click

from sa_pipeline.cli.options import json_option
from sa_pipeline.cli.printing import one_line, print_json, print_table
from sa_pipeline.errors import PipelineError, UsageError

if TYPE_CHECKING:
    from sa_pipeline.schema.corrections import LogEntry, PlacedEdit
    from sa_pipeline.store.home import Home


@click.command()
@click.argument("segment_id", required=False)
@click.argument("field", required=False)
@click.argument("value", required=False)
@click.option("--whole-speaker", is_flag=True, help="For all of this segment's speaker.")
@click.option("--confirm", is_flag=True, help="Uphold FIELD, or every known field, as it stands.")
@click.option("--undo", metavar="CORRECTION_ID", help="Take a correction back.")
@click.option("--only", metavar="FIELD", multiple=True, help="With --undo: just this field of it.")
@click.option("--list", "is_listing", is_flag=True, help="Show every correction and its state.")
@json_option
def correct(
    segment_id: str | None,
    field: str | None,
    value: str | None,
    whole_speaker: bool,
    confirm: bool,
    undo: str | None,
    only: tuple[str, ...],
    is_listing: bool,
    as_json: bool,
) -> None:
    """Correct one field of a segment. Corrections win over the models and outlast backfills.

    FIELD is one of the 15 or of your own, text, speaker_id, speaker_name or rejected. VALUE is a
    class such as `happy`, a list such as `music,voices`, `none`, `unknown`, or your own words. Put
    `--` before a VALUE that begins with a dash.
    """
    from sa_pipeline.stages.corrections import editing as corrections
    from sa_pipeline.store.corrections import key_of_correction
    from sa_pipeline.store.home import Home
    from sa_pipeline.store.registry import Registry

    home, field = Home.existing(), field and field.lower()
    if only and undo is None:
        raise UsageError("--only goes with --undo")
    mode = (confirm, undo is not None, is_listing)
    if mode == (False, False, True) and segment_id is None and not whole_speaker:
        _print_list(corrections.list_corrections(home), as_json)
        return
    if mode == (False, True, False) and undo and segment_id is None and not whole_speaker:
        entry = corrections.undo(home, undo, [each.lower() for each in only])
    elif mode == (True, False, False) and segment_id and value is None and not whole_speaker:
        entry = corrections.confirm(home, segment_id, [field] if field else None)
    elif not any(mode) and segment_id and field and value is not None:
        entry = corrections.correct(home, segment_id, field, value, whole_speaker)
    else:
        raise UsageError(
            "give SEGMENT_ID FIELD VALUE [--whole-speaker], SEGMENT_ID [FIELD] --confirm, "
            "--undo CORRECTION_ID [--only FIELD], or --list"
        )

    if as_json:
        print_json({"correction_id": entry.correction_id})
    else:
        click.echo(entry.correction_id)
    for edit in entry.edits if entry.action == "correct" else ():
        change = f"{one_line(edit.previous_value)} -> {one_line(edit.value)}"
        click.echo(f"{edit.field}: {change}", err=True)
    known = Registry(home).with_hash(key_of_correction(entry.correction_id) or "")
    if known and not known.superseded_by:
        from sa_pipeline.defs.corrections import materialize_corrections

        _tell_what_it_ends(entry, corrections.list_corrections(home, known.recording_id))
        try:
            materialize_corrections(home, known.recording_id)
        except (PipelineError, OSError) as error:
            click.echo(f"warning: it is saved, but not fully applied yet: {error}", err=True)
        else:
            if entry.action == "correct" and field == "text" and value and value.strip():
                _warn_of_doubts(home, entry.segment_id)


def _tell_what_it_ends(entry: "LogEntry", rows: "list[PlacedEdit]") -> None:
    """Earlier work that the command did not name, and that no longer holds because of it."""
    named = {(entry.segment_id, edit.field) for edit in entry.edits}
    for row in rows:
        is_ended = row.state == "replaced" and str(row.reason).endswith(f" {entry.correction_id}")
        if is_ended and not row.is_whole_speaker and (row.segment_id, row.field) not in named:
            what = f"{row.field} {one_line(row.value)} on {row.segment_id}"
            click.echo(f"{row.correction_id} no longer holds: {what}", err=True)


def _warn_of_doubts(home: "Home", segment_id: str) -> None:
    from sa_pipeline.operations.explain import explain

    for doubt in explain(home, segment_id, "text")["doubts"]:
        click.echo(
            f"warning: the text is flagged doubtful_text, so a default export leaves it out: "
            f"{doubt}. Write every word that is said, fillers too. If it is right as it is: "
            f"sa-pipeline correct {segment_id} text --confirm",
            err=True,
        )


def _print_list(rows: "list[PlacedEdit]", as_json: bool) -> None:
    if as_json:
        print_json([dataclasses.asdict(row) for row in rows])
        return
    # A correction of a whole speaker has a row for each of their segments.
    counts = Counter((row.correction_id, row.field, row.state) for row in rows)
    firsts = {(row.correction_id, row.field, row.state): row for row in reversed(rows)}
    lines = []
    for key, count in counts.items():
        row = firsts[key]
        span = f"{row.recording_id}, {row.start_time / 1000:.2f} to {row.end_time / 1000:.2f} s"
        place = f"{count} segments" if count > 1 else row.segment_id or span
        lines.append((*key, row.action, row.value, place, row.reason or ""))
    print_table(("id", "field", "state", "action", "value", "where", "reason"), lines)
