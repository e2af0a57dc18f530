"""The user's own training runs, started from the app and kept in the background."""
