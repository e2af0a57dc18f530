"""The Network page, and the drawings that follow a playhead in the browser."""
