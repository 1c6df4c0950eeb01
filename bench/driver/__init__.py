"""Measures what tcmpi costs, beside the bare program, the floor and EZTrace."""
