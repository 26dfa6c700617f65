# The cpu profile with a larger Whisper: fewer wrong words, above all in Mandarin, at several times the cost.
extends: cpu
timeline:
  model: openai/whisper-large-v3-turbo
transcript:
  backend: whisper  # with no model of its own, it uses the timeline's
