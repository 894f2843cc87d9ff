"""The commands: thin fronts on the API."""
