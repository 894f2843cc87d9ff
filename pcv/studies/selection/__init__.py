"""`pcv select-features`: screen the variables, rank them, and tune on the best."""
