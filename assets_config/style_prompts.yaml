# The wordings of an export's style prompts. No stage reads this file, so an edit makes nothing stale.
#
# words: for each class, what may fill its field's slot; the seed picks one. A class that is not
#   listed is never mentioned. quiet: the same for {quiet}, which is known if there is no background.
# forms: a prompt is one form, which is a list of sentences. A sentence puts those of its `parts`
#   whose slots are known at {parts} in `say`. If there is none it is left out, or becomes `alone`.
#   `join` is `clauses` (commas, the default), `words` or `list` (a, b and c).
# Slots: the observed fields; {they} and {their}; {person}, which is known only with a gender or an
#   age; {someone}, which is the same or else "someone". [a|b] is the first choice that is known.
en:
  intensities: {weak: ["slightly {emotion}", "a little {emotion}"], strong: ["very {emotion}"]}
  quiet: [quiet]
  words:
    gender: {male: [male], female: [female]}
    age: {child: [child], teen: [teenager], adult: [adult], young_adult: [young adult], middle_aged: [middle-aged], elderly: [elderly]}
    accent:
      mandarin: [Mandarin]
      accented_mandarin: [accented Mandarin]
      cantonese: [Cantonese]
      other_chinese: [a regional variety of Chinese]
      english: [English]
      american_english: [American English]
      british_english: [British English]
      accented_english: [accented English]
    pitch: {very_low: [very low], low: [low, fairly low], medium: [medium], high: [high, fairly high], very_high: [very high]}
    speed: {very_slow: [very slow], slow: [slow, leisurely], medium: [moderate, normal], fast: [fast, quick, brisk], very_fast: [very fast, very rapid]}
    rhythm: {flowing: [fluent, smooth], measured: [measured], uneven: [uneven, irregular], halting: [halting, hesitant]}
    tone: {flat: [flat, monotonous], even: [steady, even], lively: [lively, animated], emphatic: [emphatic], rising: [rising]}
    texture: {clear: [clear, clean], bright: [bright], mellow: [mellow, warm], breathy: [breathy, airy], rough: [slightly rough, slightly raspy]}
    pronunciation: {clear: [clear, crisp], fair: [mostly clear, fairly clear], unclear: [indistinct, unclear]}
    emotion: {neutral: [calm, neutral], happy: [happy, cheerful], sad: [sad], angry: [angry], fearful: [fearful, frightened], disgusted: [disgusted], surprised: [surprised]}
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
  forms:
    - - say: "{someone} talks {parts}"
        alone: "{person} is speaking"
        join: words
        parts: ["in {accent}", "at a {speed} pace", "[with a {texture}, {pitch}-pitched voice|with a {texture} voice|with a {pitch}-pitched voice]"]
      - parts: ["[{their} delivery is {rhythm}, with a {tone} tone|{their} delivery is {rhythm}|{their} tone is {tone}]"]
      - join: list
        parts: ["{they} sounds {emotion}", "{their} articulation is {pronunciation}"]
      - parts: ["{paralinguistic} can be heard"]
      - join: list
        parts: ["the clip was recorded {environment}", "[the background is {quiet}|{background_sound} can be heard in the background]"]
    - - say: "{someone} is talking {parts}"
        alone: "this is the voice of {person}"
        parts: ["[in {accent} and sounds {emotion}|in {accent}|and sounds {emotion}]"]
      - parts: ["[{their} voice is {texture} and {pitch} in pitch|{their} voice is {texture}|{their} pitch is {pitch}]"]
      - say: "{they} talks with {parts}"
        join: list
        parts: ["a {rhythm} rhythm", "{tone} intonation", "{pronunciation} diction"]
      - parts: ["[the pace is {speed}, with {paralinguistic} along the way|the pace is {speed}|there is {paralinguistic} along the way]"]
      - join: list
        parts: ["the recording was made {environment}", "[the surroundings are {quiet}|you can hear {background_sound} behind the speech]"]
    - - say: "speak {parts}"
        join: words
        parts: ["{accent}", "in the voice of {person}", "at a {speed} pace"]
      - say: "use {parts}"
        join: list
        parts: ["a {pitch} pitch", "a {texture} timbre", "a {tone} tone"]
      - say: "keep {parts}"
        join: list
        parts: ["the rhythm {rhythm}", "the articulation {pronunciation}"]
      - join: list
        parts: ["sound {emotion}", "include {paralinguistic}"]
      - join: list
        parts: ["it should sound as if recorded {environment}", "[the background should be {quiet}|there should be {background_sound} in the background]"]
    - - join: clauses
        parts: ["{person}", "{accent}", "{emotion}", "{pitch} pitch", "{speed} pace", "{texture} voice", "{rhythm} rhythm", "{tone} intonation", "{pronunciation} articulation", "with {paralinguistic}", "recorded {environment}", "[{quiet} background|{background_sound} in the background]"]
    - - say: "{someone} with {parts}"
        alone: "a recording of {person}"
        parts: ["[a {texture}, {pitch}-pitched voice|a {texture} voice|a {pitch}-pitched voice]"]
      - say: "{they} {parts}"
        join: list
        parts: ["sounds {emotion}", "[talks in {accent} at a {speed} pace|talks in {accent}|talks at a {speed} pace]"]
      - join: list
        parts: ["the intonation is {tone}", "the rhythm is {rhythm}", "the diction is {pronunciation}"]
      - parts: ["the speech comes with {paralinguistic}"]
      - parts: ["[recorded {environment}, against a {quiet} background|recorded {environment}, with {background_sound} in the background|recorded {environment}|the background is {quiet}|you can hear {background_sound} in the background]"]

zh:
  intensities: {weak: ["有点{emotion}", "有些{emotion}"], strong: ["非常{emotion}", "十分{emotion}"]}
  quiet: [安静, 没有杂音]
  words:
    gender: {male: [男声], female: [女声]}
    age: {child: [儿童], teen: [少年], adult: [成年], young_adult: [青年], middle_aged: [中年], elderly: [老年]}
    accent:
      mandarin: [普通话]
      accented_mandarin: [带口音的普通话]
      cantonese: [粤语, 广东话]
      other_chinese: [方言]
      english: [英语]
      american_english: [美式英语]
      british_english: [英式英语]
      accented_english: [带口音的英语]
    pitch: {very_low: [很低, 非常低], low: [偏低, 较低], medium: [适中, 不高不低], high: [偏高, 较高], very_high: [很高, 非常高]}
    speed: {very_slow: [很慢, 非常慢], slow: [偏慢, 较慢], medium: [适中, 不快不慢], fast: [偏快, 较快], very_fast: [很快, 非常快]}
    rhythm: {flowing: [流畅, 连贯], measured: [分明, 张弛有度], uneven: [不太均匀], halting: [断断续续]}
    tone: {flat: [平直, 平淡], even: [平稳], lively: [起伏明显, 富于变化], emphatic: [抑扬顿挫], rising: [上扬]}
    texture: {clear: [干净, 清澈], bright: [明亮, 清亮], mellow: [柔和, 温润], breathy: [带气声], rough: [略显沙哑, 有些沙哑]}
    pronunciation: {clear: [清晰, 清楚], fair: [基本清楚, 比较清楚], unclear: [含糊, 不太清楚]}
    emotion: {neutral: [平静, 平和], happy: [开心, 高兴], sad: [悲伤, 难过], angry: [生气, 恼怒], fearful: [害怕, 恐惧], disgusted: [厌恶, 反感], surprised: [惊讶, 吃惊]}
    paralinguistic: {laugh: [笑声], cough: [咳嗽声], breath: [呼吸声], sigh: [叹气声, 叹息声], cry: [哭声], sneeze: [喷嚏声], throat_clear: [清嗓子的声音], scream: [尖叫声]}
    environment:
      dry_room: [几乎没有混响的室内, 几乎没有回声的房间里]
      small_room: [小房间里]
      large_room: [回声明显的室内, 空旷的房间里]
      public_space: [公共场所]
      outdoors: [户外, 室外]
      vehicle: [车里, 车内]
    background_sound:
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
  forms:
    - - say: "{someone}[用{accent}|在]说话，{parts}"
        alone: "[{someone}在说{accent}|{person}在说话]"
        parts: ["语速{speed}", "音调{pitch}", "嗓音{texture}"]
      - parts: ["节奏{rhythm}", "语调{tone}", "吐字{pronunciation}"]
      - parts: ["{their}语气{emotion}", "说话间夹杂着{paralinguistic}"]
      - parts: ["这段话是在{environment}录的", "[背景{quiet}|背景里有{background_sound}]"]
    - - parts: ["[说话的是{person}，讲{accent}|说话的是{person}|说的是{accent}]", "语气{emotion}"]
      - say: "{their}{parts}"
        parts: ["音色{texture}", "音调{pitch}", "语速{speed}"]
      - parts: ["语调{tone}", "节奏{rhythm}", "咬字{pronunciation}", "其间有{paralinguistic}"]
      - parts: ["听起来像是在{environment}", "[背景{quiet}|还能听到背景里的{background_sound}]"]
    - - say: "请[以{person}的声音][用{accent}]说这段话，{parts}"
        alone: "[请以{person}的声音用{accent}说这段话|请用{person}的声音说这段话|请用{accent}说这段话]"
        parts: ["语气{emotion}", "语速{speed}", "音调{pitch}", "音色{texture}"]
      - parts: ["语调{tone}", "节奏{rhythm}", "吐字{pronunciation}", "带上{paralinguistic}"]
      - parts: ["听上去要像是在{environment}", "[背景{quiet}|背景里要有{background_sound}]"]
    - - parts: ["[{age}{gender}|{gender}|{age}]", "{accent}", "语气{emotion}", "音调{pitch}", "语速{speed}", "音色{texture}", "节奏{rhythm}", "语调{tone}", "吐字{pronunciation}", "伴有{paralinguistic}", "录于{environment}", "[背景{quiet}|背景有{background_sound}]"]
    - - parts: ["[{someone}正在{environment}讲{accent}|{someone}正在{environment}讲话|{someone}正在讲{accent}|这是{person}的声音]", "[背景{quiet}|周围有{background_sound}]"]
      - say: "{they}说话时{parts}"
        parts: ["语气{emotion}", "语调{tone}", "语速{speed}", "节奏{rhythm}"]
      - parts: ["嗓音{texture}", "音调{pitch}", "发音{pronunciation}", "能听到{paralinguistic}"]
