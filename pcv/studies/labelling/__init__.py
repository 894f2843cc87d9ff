"""`pcv suggest-labels`: which unlabelled rows are worth a label next."""
