# The wordings of an export's style prompts. No stage reads this file, so an edit makes nothing stale.

# A prompt leads with the first of these that is `striking`, and with a `slight` one only at need.
order: [emotion, effort, paralinguistic, hesitation, speed, relative_speed, pitch, relative_pitch,
  relative_loudness, tone, rhythm, texture, pronunciation, channel, quality, background_sound,
  environment, loudness]
striking:
  emotion: [happy, sad, angry, fearful, disgusted, surprised, agitated]
  effort: [raised]
  paralinguistic: [laugh, cough, sigh, cry, sneeze, throat_clear, scream]
  hesitation: [slight, marked]
  speed: [very_slow, very_fast]
  pitch: [very_low, very_high]
  quality: [poor]
  background_sound: [music, voices, vehicle, machine, weather, water, animal, applause]
slight: {rhythm: [measured], environment: [small_room]}
# The first prompt leaves these out, and the others mostly do.
ordinary:
  emotion: [neutral, calm]
  speed: [medium]
  pitch: [medium]
  tone: [even]
  rhythm: [flowing]
  texture: [clear]
  pronunciation: [clear]
  channel: [full]
  quality: [good]
  background_sound: [none]
  environment: [dry_room]
  loudness: [medium]
# Every prompt says these.
always:
  channel: [telephone, narrow]
  quality: [poor]

# words: for each class, what may be its {word}; the seed picks one. A class without is never said.
# phrases: for a field, or for `field.class`, the word as a `manner` of speaking, a `clause` or a
#   `tag`. The clause stands in for a kind that is missing.
# other_phrases: the same for a field whose {title} and words are in its declaration.
# forms: a prompt is one form, which is a list of sentences. Each puts phrases of one `kind` in `say`:
#   the most remarkable at {lead}, and the next `parts` of the others at {parts}, joined as `clauses`
#   (commas) or as a `list` (a, b and c). One that `repeats` does so until all is said.
# Other slots: {gender}, {age} and {accent}; {they} and {their}; {person}, which is known only with a
#   gender or an age; {someone}, the same or else "someone". [a|b] is the first choice that is known.
en:
  intensities: {weak: ["slightly {word}", "somewhat {word}"], strong: ["very {word}"]}
  words:
    gender: {male: [male], female: [female]}
    age: {child: [child], teen: [teenager], adult: [adult], young_adult: [young adult], middle_aged: [middle-aged], elderly: [elderly]}
    accent:
      mandarin: [Mandarin]
      accented_mandarin: [accented Mandarin]
      cantonese: [Cantonese]
      other_chinese: [a regional variety of Chinese]
      english: [English]
      native_english: [native English]
      american_english: [American English]
      british_english: [British English]
      accented_english: [accented English]
    pitch: {very_low: [very low], low: [low, fairly low], medium: [medium], high: [high, fairly high], very_high: [very high]}
    speed: {very_slow: [very slow], slow: [slow, fairly slow], medium: [moderate, normal], fast: [fast, quick, brisk], very_fast: [very fast, very rapid]}
    rhythm: {flowing: [flowing, smooth], measured: [measured], uneven: [uneven, irregular], halting: [stop-and-start]}
    tone: {flat: [flat, monotone], even: [steady, even], lively: [lively, varied], emphatic: [emphatic], rising: [rising]}
    texture: {clear: [clear], bright: [bright], mellow: [mellow], breathy: [breathy, airy], rough: [slightly rough, slightly raspy]}
    pronunciation: {clear: [clear, crisp], fair: [mostly clear, fairly clear], unclear: [indistinct, unclear]}
    emotion:
      neutral: [neutral]
      happy: [happy, cheerful]
      sad: [sad]
      angry: [angry]
      fearful: [fearful, frightened]
      disgusted: [disgusted]
      surprised: [surprised]
      calm: [calm, low-key]
      agitated: [emotionally charged]
    paralinguistic:
      laugh: [a laugh, some laughter]
      cough: [a cough]
      breath: [an audible breath]
      sigh: [a sigh]
      cry: [some crying]
      sneeze: [a sneeze]
      throat_clear: [some throat clearing]
      scream: [a scream]
    environment:
      dry_room: [in a room with almost no echo, in an acoustically dry room]
      small_room: [in a small room]
      large_room: [in an echoing room, in a reverberant room]
      public_space: [in a public place]
      outdoors: [outdoors, in the open air]
      vehicle: [inside a vehicle]
    background_sound:
      none: [quiet]
      music: [music]
      voices: [other voices]
      vehicle: [vehicle noise]
      machine: [machinery]
      weather: [wind or rain]
      water: [water]
      animal: [animal sounds]
      applause: [applause]
      noise: [noise]
      other: [some other sound]
    channel: {telephone: [telephone, phone], narrow: [narrow-band, band-limited], full: [full-band]}
    quality: {poor: [poor, bad], good: [good]}
    loudness: {quiet: [low], medium: [moderate], loud: [high]}
    effort: {raised: [raised]}
    hesitation: {slight: [a brief hesitation, a moment of hesitation], marked: [repeated hesitation, more than one hesitation]}
    relative_pitch: {lower: [lower], higher: [higher]}
    relative_speed: {slower: [slower], faster: [faster]}
    relative_loudness: {softer: [softer], louder: [louder]}
  phrases:
    emotion: {manner: "in a {word} tone", clause: "{they} sounds {word}", tag: "{word}"}
    effort: {manner: "in a {word} voice", clause: "{their} voice is {word}", tag: "{word} voice"}
    paralinguistic: {manner: "with {word}", clause: "{word} can be heard", tag: "with {word}"}
    hesitation: {manner: "with {word}", clause: "there is {word}", tag: "{word}"}
    speed: {manner: "at a {word} pace", clause: "{their} pace is {word}", tag: "{word} pace"}
    relative_speed: {manner: "{word} than usual", clause: "{they} talks {word} than usual", tag: "{word} than usual"}
    pitch: {manner: "at a {word} pitch", clause: "{their} pitch is {word}", tag: "{word} pitch"}
    relative_pitch: {manner: "in a {word}-pitched voice than usual", clause: "{their} voice is {word}-pitched than usual", tag: "{word}-pitched than usual"}
    relative_loudness: {manner: more loudly than usual, clause: "{they} sounds {word} than usual", tag: "{word} than usual"}
    relative_loudness.softer: {manner: more softly than usual, clause: "{they} speaks more softly than usual", tag: softer than usual}
    tone: {manner: "with {word} intonation", clause: "{their} intonation is {word}", tag: "{word} intonation"}
    tone.rising: {manner: on a rising note, clause: "{their} voice rises at the end", tag: rising at the end}
    rhythm: {manner: "in a {word} rhythm", clause: "the rhythm is {word}", tag: "{word} rhythm"}
    rhythm.measured: {manner: with some pausing, clause: there is some pausing, tag: some pausing}
    texture: {manner: "with a {word} timbre", clause: "{their} timbre is {word}", tag: "{word} timbre"}
    pronunciation: {manner: "with {word} diction", clause: "{their} articulation is {word}", tag: "{word} articulation"}
    channel: {manner: "over a {word} channel", clause: "the audio is {word}", tag: "{word} audio"}
    channel.telephone: {manner: "as if over the {word}", clause: "it sounds like a {word} call", tag: "{word}-quality audio"}
    quality: {manner: "in a {word} recording", clause: "the recording quality is {word}", tag: "{word} recording quality"}
    background_sound: {manner: "with {word} in the background", clause: "you can hear {word} in the background", tag: "{word} in the background"}
    background_sound.none: {manner: "against a {word} background", clause: "the background is {word}", tag: "{word} background"}
    environment: {manner: "{word}", clause: "it was recorded {word}", tag: "recorded {word}"}
    loudness: {manner: "at a {word} recording level", clause: "the recording level is {word}", tag: "{word} recording level"}
  other_phrases: {manner: "with {word} {title}", clause: "the {title} is {word}", tag: "{title}: {word}"}
  forms:
    - - {say: "[{lead}, ]{someone} [speaks {accent}|is speaking][ {parts}]", kind: manner, parts: 2}
      - {say: "{parts}", parts: 2, join: list, repeats: true}
    - - {say: "{lead}[, {parts}]", kind: tag, parts: 20}
      - {say: "[{person} speaking {accent}|the voice of {person}|spoken in {accent}]"}
    - - {say: "[speak {lead}][, {parts}]", kind: manner, parts: 2}
      - {say: "[use the voice of {person}, in {accent}|use the voice of {person}|say it in {accent}]"}
      - {say: "[also: {parts}]", kind: tag, parts: 20}
    - - {say: "{lead}[ and {parts}]", parts: 1}
      - {say: "[this is {person} talking in {accent}|this is {person} talking|the speech is in {accent}]"}
      - {say: "{parts}", parts: 3, join: list, repeats: true}

zh:
  intensities: {weak: ["有点{word}", "有些{word}"], strong: ["非常{word}", "十分{word}"]}
  words:
    gender: {male: [男声], female: [女声]}
    age: {child: [儿童], teen: [少年], adult: [成年], young_adult: [青年], middle_aged: [中年], elderly: [老年]}
    accent:
      mandarin: [普通话]
      accented_mandarin: [带口音的普通话]
      cantonese: [粤语, 广东话]
      other_chinese: [方言]
      english: [英语]
      native_english: [母语口音的英语]
      american_english: [美式英语]
      british_english: [英式英语]
      accented_english: [带口音的英语]
    pitch: {very_low: [很低, 非常低], low: [偏低, 较低], medium: [适中, 不高不低], high: [偏高, 较高], very_high: [很高, 非常高]}
    speed: {very_slow: [很慢, 非常慢], slow: [偏慢, 较慢], medium: [适中, 不快不慢], fast: [偏快, 较快], very_fast: [很快, 非常快]}
    rhythm: {flowing: [连贯], measured: [有停顿], uneven: [不太均匀], halting: [断断续续]}
    tone: {flat: [平直, 少有起伏], even: [平稳], lively: [起伏明显, 富于变化], emphatic: [抑扬顿挫], rising: [上扬]}
    texture: {clear: [干净, 清澈], bright: [明亮, 清亮], mellow: [柔和], breathy: [带气声], rough: [略显沙哑, 有些沙哑]}
    pronunciation: {clear: [清晰, 清楚], fair: [基本清楚, 比较清楚], unclear: [含糊, 不太清楚]}
    emotion: {neutral: [平静, 平常], happy: [开心, 高兴], sad: [悲伤, 难过], angry: [生气, 恼怒], fearful: [害怕, 恐惧], disgusted: [厌恶, 反感], surprised: [惊讶, 吃惊], calm: [不激动, 没有大的波动], agitated: [激动]}
    paralinguistic: {laugh: [笑声], cough: [咳嗽声], breath: [呼吸声], sigh: [叹气声, 叹息声], cry: [哭声], sneeze: [喷嚏声], throat_clear: [清嗓子的声音], scream: [尖叫声]}
    environment:
      dry_room: [几乎没有混响的室内, 几乎没有回声的房间里]
      small_room: [小房间里]
      large_room: [回声明显的室内, 混响较大的房间里]
      public_space: [公共场所]
      outdoors: [户外, 室外]
      vehicle: [车里, 车内]
    background_sound:
      none: [安静, 没有杂音]
      music: [音乐]
      voices: [其他人的说话声]
      vehicle: [车辆声]
      machine: [机器声]
      weather: [风雨声]
      water: [水声]
      animal: [动物的叫声]
      applause: [掌声]
      noise: [噪声]
      other: [其他声响]
    channel: {telephone: [电话], narrow: [较窄, 偏窄], full: [完整]}
    quality: {poor: [较差, 不好], good: [良好]}
    loudness: {quiet: [偏小, 较小], medium: [适中], loud: [偏大, 较大]}
    effort: {raised: [提高, 抬高]}
    hesitation: {slight: [略有迟疑, 有一处迟疑], marked: [不止一处迟疑, 有几处迟疑]}
    relative_pitch: {lower: [低], higher: [高]}
    relative_speed: {slower: [慢], faster: [快]}
    relative_loudness: {softer: [小], louder: [大]}
  phrases:
    emotion: {clause: "语气{word}"}
    emotion.calm: {clause: "情绪{word}"}
    emotion.agitated: {clause: "情绪{word}"}
    effort: {clause: "{word}了嗓门", manner: "{word}嗓门"}
    paralinguistic: {clause: "说话间有{word}", manner: "带上{word}", tag: "伴有{word}"}
    hesitation: {clause: "话里{word}", tag: "{word}"}
    speed: {clause: "语速{word}"}
    relative_speed: {clause: "说得比平时{word}"}
    pitch: {clause: "音调{word}"}
    relative_pitch: {clause: "调门比平时{word}"}
    relative_loudness: {clause: "声音比平时{word}"}
    tone: {clause: "语调{word}"}
    tone.rising: {clause: "句末语调{word}"}
    rhythm: {clause: "节奏{word}"}
    rhythm.measured: {clause: "中间{word}"}
    rhythm.halting: {clause: "说得{word}"}
    texture: {clause: "嗓音{word}", tag: "音色{word}"}
    pronunciation: {clause: "吐字{word}"}
    channel: {clause: "音频的频带{word}", tag: "频带{word}"}
    channel.telephone: {clause: "听起来像{word}里的声音", manner: "像在{word}里一样", tag: "{word}音质"}
    quality: {clause: "录音质量{word}"}
    background_sound: {clause: "背景里有{word}", tag: "背景有{word}"}
    background_sound.none: {clause: "背景{word}"}
    environment: {clause: "像是在{word}录的", manner: "像是在{word}", tag: "录于{word}"}
    loudness: {clause: "录音音量{word}"}
  other_phrases: {clause: "{title}为{word}", tag: "{title}：{word}"}
  forms:
    - - {say: "{lead}[，{parts}]", parts: 1}
      - {say: "[{person}在说{accent}|{person}在说话|说的是{accent}]"}
      - {say: "{parts}", parts: 4, repeats: true}
    - - {say: "{lead}[，{parts}]", kind: tag, parts: 20}
      - {say: "[{age}{gender}，{accent}|{gender}，{accent}|{age}{gender}|{gender}|{person}，{accent}|{person}|{accent}]"}
    - - {say: "[请这样说：{lead}][，{parts}]", kind: manner, parts: 20}
      - {say: "[用{person}的声音讲{accent}|用{person}的声音来说|用{accent}来说]"}
    - - {say: "{lead}[，{parts}]", parts: 3}
      - {say: "[此外，{parts}]", parts: 20}
      - {say: "[说话的是{person}，讲{accent}|说话的是{person}|说的是{accent}]"}
