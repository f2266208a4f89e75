"""Metrics, experiments and rating studies."""
