"""Results as files. Pages and commands both come here."""
