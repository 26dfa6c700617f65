"""Speech, its words and their times: what the timeline and the transcripts share."""
