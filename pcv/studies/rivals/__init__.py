"""`pcv compare`: the tuned SVM beside two neural networks and fuzzy clustering, on the same folds."""
