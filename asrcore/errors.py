"""The one exception that pages and commands show to a person as it is."""


class InputError(Exception):
    """Something given to asrcore cannot be used. The message names it and the cause, in a line."""
