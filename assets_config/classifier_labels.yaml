# For each class, the labels of other people's classifiers that mean it. Letter case is ignored, and
# an underscore is a space. A label that is not here counts for no class.

emotion:
  neutral: [neutral, neu, neutrality, calm, 中立, 中性, 平静, 平靜, 平淡]
  happy: [happy, hap, happiness, joy, joyful, excited, exc, 开心, 開心, 高兴, 高興, 快乐, 快樂, 喜悦]
  sad: [sad, sadness, 难过, 難過, 悲伤, 悲傷, 伤心, 傷心]
  angry: [angry, ang, anger, 生气, 生氣, 愤怒, 憤怒]
  fearful: [fearful, fea, fear, afraid, scared, 恐惧, 恐懼, 害怕]
  disgusted: [disgusted, dis, disgust, 厌恶, 厭惡]
  surprised: [surprised, sur, surprise, pleasant surprise, 吃惊, 吃驚, 惊讶, 驚訝, 惊奇]
  other: [other, oth, others, contempt, frustrated, frustration, fru, bored, boredom, 其他, 其它]

# AudioSet's names (Gemmeke et al., 2017; the ontology is CC BY-SA 4.0), by kind and class.
# Left out because the speaker alone can cause them: Speech and its kinds, Conversation, Narration,
# Shout, Singing, Humming, Television, Radio and Hiss. Left out because they span two classes:
# Water, which includes rain, and Engine.
events:
  vocal.laugh: [Laughter, Giggle, Snicker, Belly laugh, "Chuckle, chortle"]
  vocal.cough: [Cough]
  vocal.breath: [Breathing, Gasp, Pant, Wheeze]
  vocal.sigh: [Sigh]
  vocal.cry: ["Crying, sobbing", Whimper, "Wail, moan"]
  vocal.sneeze: [Sneeze]
  vocal.throat_clear: [Throat clearing]
  vocal.scream: [Screaming]

  background.music: [
    Music, Background music, Musical instrument, Song, Theme music, Soundtrack music,
    Jingle (music), Video game music, Ambient music, Classical music, Electronic music, Pop music,
    Rock music, Orchestra, Choir, Piano, Guitar, Drum,
  ]
  background.voices: [
    Crowd, Chatter, Cheering, "Hubbub, speech noise, speech babble", Children playing,
    Children shouting, "Baby cry, infant cry", Baby laughter,
  ]
  background.vehicle: [
    Vehicle, Motor vehicle (road), Car, Car passing by, Bus, Truck, Motorcycle,
    "Traffic noise, roadway noise", "Vehicle horn, car horn, honking", Emergency vehicle,
    Rail transport, Train, "Subway, metro, underground", Aircraft, Helicopter,
    "Fixed-wing aircraft, airplane", "Boat, Water vehicle",
  ]
  background.machine: [
    Mechanisms, Mechanical fan, Air conditioning, Tools, Power tool, Drill, Jackhammer,
    Chainsaw, Lawn mower, Vacuum cleaner, Hair dryer, Blender, Microwave oven, Printer,
    Sewing machine,
  ]
  background.weather: [
    Wind, Wind noise (microphone), Rain, Raindrop, Rain on surface, Thunder, Thunderstorm,
  ]
  background.water: [
    Stream, Waterfall, Ocean, "Waves, surf", "Water tap, faucet", Drip, Pour,
    "Trickle, dribble", "Splash, splatter", Toilet flush,
  ]
  background.animal: [
    Animal, "Domestic animals, pets", Wild animals, "Livestock, farm animals, working animals",
    Dog, Bark, Cat, Meow, Bird, "Bird vocalization, bird call, bird song", "Chirp, tweet", Crow,
    "Chicken, rooster", Horse, "Cattle, bovinae", Pig, Sheep, Insect, Cricket, Frog,
  ]
  background.applause: [Applause, Clapping]
  background.noise: [
    Noise, Background noise, Environmental noise, White noise, Pink noise, Static, Mains hum, Hum,
  ]
  background.other: [
    Typing, Computer keyboard, Door, Doorbell, Knock, "Walk, footsteps", "Dishes, pots, and pans",
    "Cutlery, silverware", Telephone bell ringing, Ringtone, Alarm, Siren, Bell, Tick-tock,
    Fireworks, Explosion, "Gunshot, gunfire",
  ]

  scene.small_room: ["Inside, small room"]
  scene.large_room: ["Inside, large room or hall"]
  scene.public_space: ["Inside, public space"]
  scene.outdoors: ["Outside, urban or manmade", "Outside, rural or natural"]
