"""Writes the MPI wrappers from the installed headers and calls.txt."""
