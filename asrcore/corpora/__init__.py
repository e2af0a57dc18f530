"""Transcribed speech on disk: layouts and downloads."""
