"""The one way in: every file format, streamed as rows."""
