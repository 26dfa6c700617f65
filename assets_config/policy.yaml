# What the Planning agent starts from. Evidence is listed strongest first; `weak` only supports.
# `names` are groups of fields, or fields that depart from their group.
# Built-in fields that share a scope and evidence are labelled in one request.
fields:
  - names: [speaker]
    evidence: [clip, speaker_history, speaker_speech]
    scope: speaker
    on_conflict: follow_speaker
  - names: [prosody, voice]
    evidence: [statistics, clip, voice_type]
    scope: segment
    on_conflict: follow_measurement
  - names: [affect]
    evidence: &affect [clip, emotion_prior, vocal_events, speaker_speech, neighbours]
    weak: [neighbours]
    scope: neighbours
    on_conflict: abstain
  - names: [paralinguistic]
    evidence: *affect
    weak: [neighbours]
    scope: neighbours
    on_conflict: follow_audio
  - names: [scene]
    evidence: [clip, scene_events, acoustics, recording_scene]
    weak: [recording_scene]
    scope: recording
    on_conflict: follow_audio
  - names: [other]
    evidence: [clip]
    scope: segment
    on_conflict: abstain
  - names: [meaning]
    evidence: [labels]
    scope: segment
    on_conflict: abstain
  - names: [contextual_inference]
    evidence: [transcript, labels, neighbours, recording_summary]
    scope: recording
    on_conflict: abstain

# When a segment departs from the above.
short_clip_ms: 1200        # shorter: the speaker's history leads, and the clip's own priors are weak
noisy_snr_db: 8            # lower: the statistics are weak
overlap_ratio: 0.2         # higher: the statistics and the emotion prior are weak
min_speaker_purity: 0.5    # lower: the speaker's history is weak

# Bounds on the context that is kept.
anchors_per_speaker: 5
neighbour_gap_ms: 15000
neighbour_characters: 200
keywords: 3
