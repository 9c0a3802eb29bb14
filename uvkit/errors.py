"""The errors that a user can mend. Each message is one line: the file, the cause and the way out."""


class UVKitError(Exception):
    """Base of every error that a user can mend."""


class InputError(UVKitError):
    """A file or array cannot be read, or is past a stated limit."""


class NoFaceError(InputError):
    """The picture holds no face that can be reconstructed."""


class OutputError(UVKitError):
    """A result cannot be written."""


class ConfigError(UVKitError):
    """A config, an option or a registry name is wrong."""


class WeightsError(UVKitError):
    """A weights file is missing, damaged, or made for another network or UV layout."""
