"""Workflows built on the search."""
