"""The timeline from a served MOSS-Transcribe-Diarize."""
