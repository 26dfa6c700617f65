# The cpu profile with the larger Whisper for every language, and a second try at doubtful segments.
extends: cpu
timeline:
  model: openai/whisper-large-v3-turbo
transcript:
  backend: whisper  # with no model of its own, it uses the timeline's
