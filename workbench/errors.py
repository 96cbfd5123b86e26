"""The workbench's own kinds of error. Any other SanaError is a mistake in the request."""

from sana.core.errors import SanaError


class ConflictError(SanaError):
    """The request is sound, but does not fit the session as it is at this moment."""


class NotFoundError(SanaError):
    """There is no such text or revision."""


class NotKeptError(SanaError):
    """The disk refused a write, so nothing has changed."""


def explained(error: Exception) -> str:
    """Says what went wrong in the background, where there is no request to refuse."""
    if isinstance(error, SanaError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or 'A file'}: {error.strerror}; check the disk."
    return f"An internal error stopped the work ({type(error).__name__}: {error}). Edits are kept."
