# What the labeler and the reviewer are told of each field and each kind of evidence.
# The classes come from the schema, and their glosses from wording/.
version: 2
fields:
  gender: The gender that the voice is perceived as.
  age: "The age that the voice is perceived as: child under 13, teen 13 to 19, young_adult 20 to 39, middle_aged 40 to 59, elderly from 60. Choose adult if the voice is grown but the band is unsure."
  accent: The language variety. Name a regional accent only if it can be heard.
  pitch: How high the voice is for its gender, and how it moves. If `pitch_class` is given, the description must agree with it.
  speed: How fast the speech is for its language, and how that changes. If `speed_class` is given, the description must agree with it.
  rhythm: How the speech flows, and where it pauses or hesitates.
  tone: The intonation and manner of delivery, such as stating, asking or urging.
  texture: The timbre of the voice itself, apart from the quality of the recording.
  pronunciation: How clearly the words are articulated, with any slurring or swallowed sounds.
  emotion: The emotion in the voice, not in the words, and its intensity. Describe it in one or two words. Choose calm or agitated if only that much is sure.
  paralinguistic: Sounds of the speaker's that are not words. List each one that is heard; an empty list means none.
  environment: The kind of space that the audio sounds like, by its echo and ambience.
  background_sound: Sounds behind the speech. List each one that is heard, never one that is only talked about; an empty list means none.
evidence:
  clip: The original audio of the segment.
  statistics: Measurements of the voice. Pauses are in seconds from the clip's start.
  voice_type: The speaker's perceived gender, against which pitch is judged.
  speaker_history: How the same speaker was labelled in other segments.
  speaker_speech: All the speaker's other audio, which you are not given.
  emotion_prior: An emotion classifier's probabilities. It can be wrong.
  vocal_events: A detector's findings, with scores from 0 to 1. An empty list means that it found nothing.
  neighbours: The turns before and after this one.
  acoustics: The noise level and signal-to-noise ratio. Above 25 dB the background is quiet.
  scene_events: A detector's findings on background and place, with scores from 0 to 1. An empty list means that it found nothing.
  recording_scene: What the recording sounds like as a whole.
  transcript: The words of this segment. They are no evidence of any sound.
  labels: The segment's labels.
  recording_summary: The kind of recording and its topic.
