"""The fast engine: a solver made for walking up C."""
