# The default: small open models that run on a laptop, and on CUDA where there is one.
enhancement:
  backend: spectral
timeline:
  backend: whisper
  model: openai/whisper-small
segmentation:
  backend: pyannote
embedding:
  backend: ge2e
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
