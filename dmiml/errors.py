"""Failures that the user can act on. The command line prints them without a traceback."""


class DmimlError(ValueError):
    """Bad input or surroundings. The message names the cause and the remedy."""


class SettingError(DmimlError):
    """An option, config key or parameter that is wrong whatever the data."""


class NotApplicable(DmimlError):
    """A method that has no answer for this data. Tables show n/a with the message."""
