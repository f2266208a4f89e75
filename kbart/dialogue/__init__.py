"""Transcripts, corpora and the examples made from them."""
