"""`pcv extract-features`: raw recordings become a table with a row for each window."""
