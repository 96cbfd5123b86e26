"""Export, prediction, the client and the embedded server."""
