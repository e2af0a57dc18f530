"""Lessons: the course's table of contents."""

from asrcore.ui.lessons.contents import LESSONS
from asrcore.ui.shared.cards import link_cards
from asrcore.ui.shared.text import heading

heading("Lessons", "Each takes about ten minutes, and runs on your own recording.")
link_cards({f"lessons/{name}": lesson.lead for name, lesson in LESSONS.items()})
