"""Knowledge bases, their index and retrieval."""
