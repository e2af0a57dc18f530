"""Whisper's decoder as a decoder of ours: its words, their confidences, and its checks."""
