"""pcv tunes support vector machines, on one core or across MPI ranks."""

__version__ = "0.1.0"
