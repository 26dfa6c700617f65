# The default: small open models that run on a laptop, and on CUDA where there is one.
enhancement:
  backend: spectral
timeline:
  backend: whisper  # small, and large-v3-turbo once Mandarin turns up; `model` sets both
segmentation:
  backend: pyannote
embedding:
  backend: ge2e
alignment:
  backend: whisper  # checks and times the texts that the timeline's Whisper did not write
transcript:
  backend: none  # `whisper`, or naming a model, decodes the doubtful segments again
emotion:
  backend: heads
events:
  backend: heads
labeling:
  backend: measured
review:
  backend: rules
  max_rounds: 2
