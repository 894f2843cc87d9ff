"""GridSearchCV's interface on pcv's search."""
