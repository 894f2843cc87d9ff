"""How a search scales with ranks: measured, replayed and projected."""
