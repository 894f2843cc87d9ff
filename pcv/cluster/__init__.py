"""Runs tasks on threads or MPI ranks, without knowing what they compute."""
