# What the Review agent's rules hold labels to.

# A speaker or a recording has a settled class when this many other segments carry the field,
# and the class has this share of their weight (length times confidence).
min_witnesses: 2
speaker_majority: 0.6
scene_majority: 0.75

# Emotion against prosody. Raised means above the speaker's own medians by one of these margins,
# or by a part of each.
flat_range_semitones: 3.5
raised_semitones: 3
raised_db: 5
# An aroused emotion that the emotion model scores this high stands even in a flat voice.
heard_emotion_score: 0.5
# A doubtful emotion is the voice's own colour, and not the moment's, if the speaker's other
# segments score this much of it on average, and this one less than the margin above that.
habitual_emotion_score: 0.2
above_habit_margin: 0.3
# An emotion under this confidence is disputed if the speaker's turns on both sides oppose it.
passing_emotion_confidence: 0.7
opposed_emotions:
  happy: [sad, angry, fearful, disgusted]
  sad: [happy]
  angry: [happy]
  fearful: [happy]
  disgusted: [happy]
# What a clip with this vocal event does not sound like.
emotions_ruled_out:
  laugh: [neutral, calm, sad, angry, fearful, disgusted]
  cry: [neutral, calm, happy]
  scream: [neutral, calm, sad]

# A speaker's median pitch beyond these is rare enough for the gender to be disputed.
lowest_female_pitch_hz: 135
highest_male_pitch_hz: 250
# No child speaks lower than this.
lowest_child_pitch_hz: 160
# A detection this strong contradicts the label "none".
strong_event_score: 0.8

# Words that could put a sound into a labeler's mind.
sound_words:
  music: [music, song, piano, guitar, concert, 音乐, 歌, 钢琴, 吉他, 乐队]
  voices: [crowd, audience, chatter, 人群, 观众, 嘈杂]
  vehicle: [car, traffic, train, plane, bus, truck, 车, 飞机, 交通]
  machine: [machine, engine, drill, factory, fan, 机器, 发动机, 工厂, 风扇]
  weather: [rain, raining, wind, thunder, storm, 雨, 风, 雷]
  water: [water, river, sea, wave, stream, 水, 河, 海, 浪]
  animal: [dog, cat, bird, barking, 狗, 猫, 鸟]
  applause: [applause, clap, clapping, 掌声, 鼓掌]
  noise: [noise, noisy, 噪音, 噪声, 吵]
