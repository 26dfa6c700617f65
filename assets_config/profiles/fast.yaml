# The cpu profile with the small Whisper for Mandarin too: about three times as fast, with more wrong words.
extends: cpu
timeline:
  model: openai/whisper-small
  second_decoding: false
