"""Transcribe: one recording, from its waveform to its words."""

from asrcore.figures import speech
from asrcore.figures.panels import waveform
from asrcore.figures.timeline import time_axis
from asrcore.ui.player import player
from asrcore.ui.recording import choose_recording, choose_window
from asrcore.ui.text import heading

heading(
    "Transcribe", "Say something, and follow it through a recurrent network, from sound to words."
)
clip, offset = choose_window(choose_recording())
panels = [waveform(clip.samples), speech.spectrogram(clip.samples)]
player(clip, time_axis(panels, clip.duration, offset))
