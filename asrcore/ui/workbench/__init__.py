"""The parts of the Workbench page."""
