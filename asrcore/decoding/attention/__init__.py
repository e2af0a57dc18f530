"""Joint decoding: an attention decoder proposes the text, and CTC keeps it to the sound."""
