# MOSS and a small Omni model on one 24 GB card. docs/models.md has the shares of the card.
enhancement:
  backend: fullsubnet
timeline:
  backend: openai
  model: OpenMOSS-Team/MOSS-Transcribe-Diarize
  base_url: http://127.0.0.1:8001/v1
  window_s: 300
  concurrency: 2
  serve_args: --gpu-memory-utilization 0.25
segmentation:
  backend: pyannote
alignment:
  backend: whisper
embedding:
  backend: ge2e
transcript: &omni
  backend: openai
  model: Qwen/Qwen2.5-Omni-3B
  base_url: http://127.0.0.1:8002/v1
  concurrency: 16
  serve_args: --gpu-memory-utilization 0.55 --max-num-batched-tokens 4096
emotion:
  backend: emotion2vec
events:
  backend: transformers
  model: MIT/ast-finetuned-audioset-10-10-0.4593
labeling: *omni
review:
  backend: rules  # no reviewer model fits beside the others
  max_rounds: 2
