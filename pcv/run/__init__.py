"""The run folder: settings, journal and results."""
