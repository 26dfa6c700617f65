"""The Review agent's rules. Each looks at one label, and objects only with a reason."""

import math
import re
from collections.abc import Callable

from sa_pipeline.config.policy import review_policy
from sa_pipeline.config.prose import classes_named
from sa_pipeline.schema.contracts import EvidenceKind
from sa_pipeline.schema.fields import COARSE_CLASSES, FIELDS, is_true_of
from sa_pipeline.schema.priors import SoundEvent
from sa_pipeline.stages.predictions.consensus import heard_emotions
from sa_pipeline.stages.priors.scales import NOISY_SNR_DB, QUIET_SNR_DB, pitch_class, speed_class
from sa_pipeline.stages.reviews.review import Case, Verdict

Rule = Callable[[Case, str], Verdict | None]

_GENERIC_SOUNDS = ("noise", "other")


def judge(case: Case, field: str) -> Verdict:
    if case.labels[field].value is None:
        return Verdict("unknown claims nothing")
    declared = case.state.fields[field]
    rules = (SHARED_RULES[declared.group] if declared.is_shared else {}) | RULES.get(field, {})
    for rule in rules:
        if objection := rule(case, field):
            return objection
    if not rules:
        return Verdict("no rule bears on this field")
    return Verdict(f"no conflict with {' or '.join(rules.values())}")


def speaker_drift(case: Case, field: str) -> Verdict | None:
    claimed, majority = case.labels[field].only_class, case.settled.get(field)
    if not claimed or not majority:
        return None
    if is_true_of(field, claimed, majority.name) or is_true_of(field, majority.name, claimed):
        return None
    return Verdict(
        f"{claimed} here, but {majority.name} in {majority.share:.0%} of the speaker's "
        f"{majority.witnesses} other labelled segments",
        "speaker_drift",
        (claimed,),
    )


def child_with_low_voice(case: Case, field: str) -> Verdict | None:
    pitch_hz = case.state.prior.statistics.pitch_hz
    if case.labels[field].only_class != "child" or not _is_strong(case, "pitch", "statistics"):
        return None
    if pitch_hz is None or pitch_hz >= review_policy().lowest_child_pitch_hz:
        return None
    return Verdict(f"a child, but the pitch is {pitch_hz:.0f} Hz", "related_fields", ("child",))


def gender_against_pitch(case: Case, field: str) -> Verdict | None:
    """An error on a whole speaker, which their other segments cannot show."""
    gender, policy = case.labels[field].only_class, review_policy()
    habit = case.state.contracts[field].speaker_history
    if not habit or habit.pitch_hz is None or not _is_strong(case, "pitch", "statistics"):
        return None
    own_hz = case.state.prior.statistics.pitch_hz or habit.pitch_hz  # it may be someone else's
    is_low = max(habit.pitch_hz, own_hz) < policy.lowest_female_pitch_hz
    is_high = min(habit.pitch_hz, own_hz) > policy.highest_male_pitch_hz
    is_young = case.labels["age"].only_class in ("child", "teen")
    if not (is_low if gender == "female" else gender == "male" and is_high and not is_young):
        return None
    reason = f"{gender}, but the speaker's pitch is {habit.pitch_hz:.0f} Hz"
    return Verdict(reason, "related_fields", (gender or "",))


def against_measurement(case: Case, field: str) -> Verdict | None:
    if "statistics" not in case.state.contracts[field].evidence:
        return None
    statistics, label = case.state.prior.statistics, case.labels[field]
    if field == "pitch" and statistics.pitch_hz is not None:
        measured = pitch_class(statistics.pitch_hz, case.voice_type)
        measure = f"{statistics.pitch_hz:.0f} Hz"
    elif field == "speed" and statistics.syllables_per_second is not None:
        measured = speed_class(statistics.syllables_per_second, case.state.segment.language)
        measure = f"{statistics.syllables_per_second:.1f} syllables a second"
    else:
        return None
    if measured is None:
        if field == "pitch" and label.classes:
            reason = f"{label.only_class} holds for one gender only, and the gender is not known"
            return Verdict(reason, "against_measurement", label.classes)
        return None
    # Words may be vaguer than the class ("high" for very_high), but not point another way.
    in_words = [
        name
        for name in classes_named(field, label.value or "")
        if _side(field, name) != _side(field, measured)
    ]
    wrong = in_words or [name for name in label.classes or () if name != measured]
    if not wrong:
        return None
    return Verdict(
        f"the label says {wrong[0]}, but {measure} is {measured}", "against_measurement", (*wrong,)
    )


def _side(field: str, name: str) -> int:
    offset = FIELDS[field].classes.index(name) - FIELDS[field].classes.index("medium")
    return (offset > 0) - (offset < 0)


def emotion_against_prosody(case: Case, field: str) -> Verdict | None:
    emotion, policy = case.labels[field].only_class, review_policy()
    statistics = case.state.prior.statistics
    if not emotion or not _is_strong(case, "pitch", "statistics"):
        return None
    semitones, decibels = _above_own_habit(case)
    is_raised = semitones / policy.raised_semitones + decibels / policy.raised_db >= 1
    is_heard = heard_emotions(case.state).get(emotion, 0) >= policy.heard_emotion_score
    span = statistics.pitch_range_semitones
    is_flat = span is not None and span < policy.flat_range_semitones
    is_high_for_gender = statistics.pitch_hz is not None and (
        pitch_class(statistics.pitch_hz, case.voice_type) in ("high", "very_high")
    )
    is_subdued = is_flat and not (is_raised or is_high_for_gender or is_heard)
    if emotion in COARSE_CLASSES["emotion"]["agitated"] and is_subdued:
        found = f"the pitch spans only {span:.1f} semitones, and the voice is not raised"
    elif emotion in ("sad", "neutral", "calm") and is_raised:
        found = f"the voice is {semitones:+.0f} semitones and {decibels:+.0f} dB from its habit"
    else:
        return None
    refused = (
        emotion,
        *(name for name in COARSE_CLASSES[field] if is_true_of(field, name, emotion)),
    )
    return Verdict(f"{emotion}, but {found}", "emotion_against_prosody", refused)


def emotion_against_events(case: Case, field: str) -> Verdict | None:
    emotion = case.labels[field].only_class
    for event in case.labels["paralinguistic"].classes or ():
        if emotion in (ruled_out := review_policy().emotions_ruled_out.get(event, ())):
            return Verdict(f"{emotion}, but the clip has a {event}", "related_fields", ruled_out)
    return None


def _above_own_habit(case: Case) -> tuple[float, float]:
    """Semitones and decibels above the speaker's medians; 0 where that is not known."""
    own, habit = case.state.prior.statistics, case.state.contracts["gender"].speaker_history
    semitones = decibels = 0.0
    if habit and own.pitch_hz and habit.pitch_hz:
        semitones = 12 * math.log2(own.pitch_hz / habit.pitch_hz)
    if habit and own.energy_db is not None and habit.energy_db is not None:
        decibels = own.energy_db - habit.energy_db
    return semitones, decibels


def _emotion_support(case: Case) -> float | None:
    """The label's confidence or, without one, the emotion model's score for its class."""
    label = case.labels["emotion"]
    if label.confidence is not None:
        return label.confidence
    return heard_emotions(case.state).get(label.only_class or "")


def emotion_of_the_voice(case: Case, field: str) -> Verdict | None:
    """Some voices and microphones sound a little sad or angry to a model whatever is said."""
    emotion, confidence = case.labels[field].only_class, _emotion_support(case)
    policy = review_policy()
    if emotion is None or emotion == "neutral" or confidence is None:
        return None
    usual = case.usual_emotion_scores.get(emotion, 0)
    is_habit = usual >= policy.habitual_emotion_score
    stands_out = heard_emotions(case.state).get(emotion, 0) - usual >= policy.above_habit_margin
    if not is_habit or stands_out or confidence >= policy.passing_emotion_confidence:
        return None
    reason = f"a doubtful {emotion}, of which the speaker's other segments score {usual:.2f} too"
    return Verdict(reason, "emotion_of_the_voice", (emotion,))


def emotion_against_neighbours(case: Case, field: str) -> Verdict | None:
    label, policy = case.labels[field], review_policy()
    own_turns = [
        each for each in case.state.contracts[field].neighbours or () if each.is_same_speaker
    ]
    if not label.only_class or len(own_turns) < 2:
        return None
    if (_emotion_support(case) or 0) >= policy.passing_emotion_confidence:
        return None
    around = [labels[field].only_class for labels in case.adjacent_labels]
    if not all(name in policy.opposed_emotions.get(label.only_class, ()) for name in around):
        return None
    return Verdict(
        f"a doubtful {label.only_class} between the speaker's {around[0]} and {around[1]} turns",
        "emotion_against_neighbours",
        (label.only_class,),
    )


def unheard_sound(case: Case, field: str) -> Verdict | None:
    claimed = case.labels[field].classes or ()
    events, snr_db = _events(case, field, "background"), _snr_db(case, field)
    is_quiet = snr_db is not None and snr_db >= QUIET_SNR_DB
    detected = {event.name for event in events or ()}
    if scene := case.state.contracts[field].recording_scene:
        detected.update(scene.background_sounds)
    undetected = [name for name in claimed if name not in detected]

    for name in undetected:
        if _is_spoken_of(name, case.state.transcript.text):
            is_audible = events is None and snr_db is not None and snr_db < NOISY_SNR_DB
            if not is_audible:
                # No quotation: the reason goes back to a labeler that must not see the words.
                reason = f"{name} may come from what is said, since the audio does not show it"
                return Verdict(reason, "sound_from_words", (name,))
    if undetected and is_quiet:
        reason = f"{undetected[0]} is claimed, but the background is quiet (SNR {snr_db:.0f} dB)"
        return Verdict(reason, "unheard_sound", (*undetected,))
    specific = [name for name in undetected if name not in _GENERIC_SOUNDS]
    if specific and events is not None:
        return Verdict(f"no {specific[0]} was detected", "unheard_sound", (*specific,))
    return None


def _is_spoken_of(sound: str, text: str) -> bool:
    patterns = (
        rf"\b{re.escape(word)}s?\b" if word.isascii() else re.escape(word)
        for word in review_policy().sound_words.get(sound, ())
    )
    return any(re.search(pattern, text, re.IGNORECASE) for pattern in patterns)


def missed_sound(case: Case, field: str) -> Verdict | None:
    if case.labels[field].classes != ():
        return None
    for event in _events(case, field, "vocal" if field == "paralinguistic" else "background") or ():
        if event.score >= review_policy().strong_event_score:
            return Verdict(
                f"none, but {event.name} was detected ({event.score:.2f})", "missed_sound"
            )
    snr_db = _snr_db(case, field)
    if snr_db is not None and snr_db < NOISY_SNR_DB:
        return Verdict(f"none, but the SNR is only {snr_db:.0f} dB", "missed_sound")
    return None


def scene_against_recording(case: Case, field: str) -> Verdict | None:
    claimed, majority = case.labels[field].only_class, case.settled.get(field)
    if not claimed or not majority or claimed == majority.name:
        return None
    # A real change of scene lasts beyond one segment, or shows in the segment's own events.
    if any(labels[field].only_class == claimed for labels in case.adjacent_labels):
        return None
    if any(event.name == claimed for event in _events(case, field, "scene") or ()):
        return None
    return Verdict(
        f"{claimed} here alone, but {majority.name} in {majority.share:.0%} of the recording",
        "scene_against_recording",
        (claimed,),
    )


def _is_strong(case: Case, field: str, kind: EvidenceKind) -> bool:
    contract = case.state.contracts[field]
    return kind in contract.evidence and kind not in contract.weak_evidence


def _events(case: Case, field: str, kind: str) -> list[SoundEvent] | None:
    events = case.state.prior.sound_events
    admitted = "vocal_events" if kind == "vocal" else "scene_events"
    if events is None or admitted not in case.state.contracts[field].evidence:
        return None
    return [event for event in events if event.kind == kind]


def _snr_db(case: Case, field: str) -> float | None:
    is_admitted = "acoustics" in case.state.contracts[field].evidence
    return case.state.prior.acoustics.snr_db if is_admitted else None


_MEASURED: dict[Rule, str] = {against_measurement: "the measurement"}

# The rules of any field in a group, and then each field's, with what they hold the label against.
SHARED_RULES: dict[str, dict[Rule, str]] = {
    "speaker": {speaker_drift: "the speaker's other segments"},
    "scene": {scene_against_recording: "the rest of the recording"},
}
RULES: dict[str, dict[Rule, str]] = {
    "gender": {gender_against_pitch: "the pitch"},
    "age": {child_with_low_voice: "the pitch"},
    "pitch": _MEASURED,
    "speed": _MEASURED,
    "emotion": {
        emotion_against_prosody: "the prosody",
        emotion_against_events: "the vocal events",
        emotion_of_the_voice: "the speaker's habit",
        emotion_against_neighbours: "the neighbours",
    },
    "paralinguistic": {missed_sound: "the detected events"},
    "background_sound": {unheard_sound: "the detected events", missed_sound: "the noise level"},
}
