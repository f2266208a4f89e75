"""Mines the counseling knowledge base: entities, queries, pages, sentences, causal filter."""
