"""The README's example and those of docs/functions.md, as they are written."""
