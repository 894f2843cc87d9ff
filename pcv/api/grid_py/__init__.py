"""The command lines and outputs of LIBSVM's grid.py and gridregression.py, on pcv's search."""
