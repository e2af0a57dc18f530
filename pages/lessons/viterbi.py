"""Lesson 5: the Viterbi algorithm and forward-backward, on the talk's example and on speech."""

from asrcore.ui.lessons import layout as lesson
from asrcore.ui.lessons import real_frames, two_states

lesson.run_lesson(
    "viterbi",
    {
        "Two states": two_states.best_path,
        "Forward-backward": two_states.all_paths,
        "Real frames": real_frames.best_path,
        "Real frames, summed": real_frames.all_paths,
    },
)
