"""The workbench's own kinds of error. Any other SanaError is a mistake in the request."""

from sana.core.errors import SanaError


class ConflictError(SanaError):
    """The request is sound, but does not fit the session as it is at this moment."""


class NotFoundError(SanaError):
    """There is no such text or revision."""


class NotKeptError(SanaError):
    """The disk refused a write, so nothing has changed."""
