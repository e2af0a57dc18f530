"""How recordings, emissions, transcripts and scores look in Jupyter."""
