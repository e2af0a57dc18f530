"""Undo what recording did to the sound: spikes, unhelpful channels, 8-bit hiss and clipping."""
