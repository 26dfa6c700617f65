"""`erase`."""

from typing import TYPE_CHECKING, Any

import click

from sa_pipeline.cli.options import json_option
from sa_pipeline.cli.printing import print_json, print_table
from sa_pipeline.errors import UsageError

if TYPE_CHECKING:
    from sa_pipeline.erasure.speakers import Speaker
    from sa_pipeline.store.home import Home

SHOWN_CHARACTERS = 40


@click.command()
@click.argument("who", nargs=-1)
@click.option("--yes", is_flag=True, help="Erase the speakers named, for good, and nobody else.")
@json_option
def erase(who: tuple[str, ...], yes: bool, as_json: bool) -> None:
    """Erase a person's audio, text and embeddings from the home and from every later export.

    WHO is a segment's id, RECORDING_ID:SPEAKER, a voice's id or a speaker's name. Without --yes,
    it only lists the speakers who may be that person. --yes takes the first two forms alone, and
    also finishes an erasure that was interrupted.
    """
    from sa_pipeline.store.home import Home

    if not (who or yes):
        raise UsageError("give a segment's id, RECORDING_ID:SPEAKER, a voice's id or a name")
    (_erase if yes else _propose)(Home.existing(), who, as_json)


def _propose(home: "Home", who: tuple[str, ...], as_json: bool) -> None:
    from sa_pipeline.erasure.proposal import propose

    proposal = propose(home, who)
    candidates = proposal.candidates
    sure = [each.speaker.segment_id for each in candidates if each.is_sure]
    command = " ".join(["sa-pipeline erase --yes", *sure]) if sure else None
    for cause in proposal.unsearched:
        click.echo(f"warning: not searched: {cause}", err=True)
    if as_json:
        rows = [
            _described(c.speaker) | {"why": c.ground, "distance": c.distance} for c in candidates
        ]
        print_json({"speakers": rows, "command": command, "unsearched": proposal.unsearched})
        return
    if not command:
        click.echo("That speaker is erased already.")
        return
    print_table(
        ("why", "distance", "speaker", "seconds", "segment", "text"),
        (
            (
                each.ground,
                "" if each.distance is None else f"{each.distance:.2f}",
                speaker.name or speaker.speaker_id,
                f"{speaker.seconds:.1f}",
                speaker.segment_id,
                speaker.text[:SHOWN_CHARACTERS],
            )
            for each in candidates
            for speaker in [each.speaker]
        ),
    )
    click.echo(
        "\nNothing is erased yet. Listen to these in `sa-pipeline review`. This erases the "
        f"speakers who are named or have the same voice, and cannot be undone:\n\n  {command}"
    )
    if len(sure) < len(candidates):
        click.echo("\nAdd the segment of each other speaker who is the same person.")


def _erase(home: "Home", who: tuple[str, ...], as_json: bool) -> None:
    from sa_pipeline.erasure.speakers import is_exact, named_speaker

    if guessed := [name for name in who if not is_exact(name)]:
        raise UsageError(
            f"--yes takes only segments' ids and RECORDING_ID:SPEAKER, not {guessed[0]!r}: "
            "without --yes, it lists the speakers and prints the command that erases them"
        )
    speakers = list(dict.fromkeys(filter(None, (named_speaker(home, name) for name in who))))

    from sa_pipeline.defs.previews import replace_previews
    from sa_pipeline.erasure.erase import erase as erase_speakers

    erased = erase_speakers(home, speakers, replace_previews)
    for recording_id, cause in erased.failed.items():
        click.echo(f"error: {recording_id} is held back, but not erased yet: {cause}", err=True)
    done = [each for each in speakers if each.recording_id not in erased.failed]
    if as_json:
        print_json(
            {
                "speakers": [_described(each, with_words=False) for each in done],
                "recordings": erased.recording_ids,
                "leftovers": [each._asdict() for each in erased.leftovers],
                "failed": erased.failed,
            }
        )
    else:
        for each in done:
            click.echo(f"Erased {each.speaker_id} from {each.recording_id}: {each.seconds:.1f} s")
        for recording_id in sorted(set(erased.recording_ids) - {s.recording_id for s in done}):
            click.echo(f"Finished the erasure from {recording_id}")
        if erased.recording_ids:
            click.echo("These are yours, so they are untouched, and may still hold the person:")
            for path, kind in erased.leftovers:
                click.echo(f"  {path} ({kind})")
            click.echo("  earlier exports, and copies or backups of the home")
        elif not erased.failed:
            click.echo("There is nothing left to erase.")
    if erased.failed:
        click.get_current_context().exit(1)


def _described(speaker: "Speaker", with_words: bool = True) -> dict[str, Any]:
    names = ("recording_id", "speaker_id", "seconds", "segment_id", "name", "text")
    return {name: getattr(speaker, name) for name in (names if with_words else names[:-2])}
