"""Undo what recording did to the sound: unhelpful channels, clipped peaks and 8-bit hiss."""
