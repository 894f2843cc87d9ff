"""Cells to tasks to scores."""
