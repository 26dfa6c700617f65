# The same as en/fields.yaml, for Chinese labels.
version: 2
fields:
  gender: 声音听起来的性别。
  age: 声音听起来的年龄：child 为 13 岁以下，teen 为 13 至 19 岁，young_adult 为 20 至 39 岁，middle_aged 为 40 至 59 岁，elderly 为 60 岁及以上。确定是成年人但拿不准年龄段时，选 adult。
  accent: 语言或方言。只有确实听得出时，才写明地方口音。
  pitch: 相对于同性别的人，音高是高是低，以及如何起伏。如果给出了 `pitch_class`，描述必须与它一致。
  speed: 相对于这种语言的常速，语速是快是慢，以及有无变化。如果给出了 `speed_class`，描述必须与它一致。
  rhythm: 语流是否连贯，在哪里停顿或迟疑。
  tone: 语调和语气，例如陈述、询问或催促。
  texture: 嗓音本身的音色，与录音质量无关。
  pronunciation: 吐字是否清晰，有无含混或吞音。
  emotion: 声音里（而不是字面上）的情绪及其强度。用一两个词描述。只能确定是否激动时，选 calm 或 agitated。
  paralinguistic: 说话人发出的非语言声音。听到几种就列几种；空列表表示没有。
  environment: 根据混响和环境声，判断录音听起来是在什么样的空间里。
  background_sound: 语音背后的声音。听到几种就列几种，只在话里提到的不算；空列表表示没有。
evidence:
  clip: 这个片段的原始音频。
  statistics: 对语音的测量值。停顿的时间以秒计，从片段开头算起。
  voice_type: 说话人听起来的性别，音高以它为参照。
  speaker_history: 同一说话人在其他片段中得到的标签。
  speaker_speech: 同一说话人的其余全部音频，此处不提供。
  emotion_prior: 情绪分类器给出的概率，可能有误。
  vocal_events: 检测器发现的非语言声音，得分从 0 到 1。空列表表示没有发现。
  neighbours: 前后相邻的话轮。
  acoustics: 噪声电平和信噪比。信噪比高于 25 dB 时背景是安静的。
  scene_events: 检测器发现的背景声和场景，得分从 0 到 1。空列表表示没有发现。
  recording_scene: 整段录音总体上的声学情况。
  transcript: 这个片段的转写文本，不能作为任何声音的证据。
  labels: 这个片段的各项标签。
  recording_summary: 录音的类型和话题。
