"""What greenwise raises. Each message names the file, the place in it and what to change."""


class Error(Exception):
    """Any failure that the library reports. Each kind is also the built-in exception that fits it."""


class InputError(Error, ValueError):
    """A file or a value is missing, broken or inconsistent."""


class UsageError(Error, ValueError):
    """The call itself is wrong, as with an unknown name."""


class UnsupportedError(Error, ValueError):
    """The input is valid, but not something that greenwise does."""


class FileError(Error, OSError):
    """Reading, writing or downloading failed."""


class RunError(Error, RuntimeError):
    """The work started and could not go on, as when training diverges."""


class ResultWarning(UserWarning):
    """Something is legal, yet makes the figures mislead."""
