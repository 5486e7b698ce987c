"""What a call raises when it cannot do its job. A violation is a result, and no error."""


class Error(Exception):
    """The base of the others."""


class SpecError(Error):
    """The spec, or a file that it names, cannot be read or has a mistake."""


class InputError(Error):
    """An event, a table or a file cannot be read."""


class UncheckedError(Error):
    """A pass would be hollow: no event was left to check, a field never appeared, or `strict` saw a skip."""
