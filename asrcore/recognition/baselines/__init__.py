"""Other people's recognisers: the named baselines, and any CTC or Whisper model of a user's."""
