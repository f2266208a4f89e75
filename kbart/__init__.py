"""kbart."""
