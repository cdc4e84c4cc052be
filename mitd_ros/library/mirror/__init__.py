"""One library following another over a link that may lose anything, with no shared disk."""
