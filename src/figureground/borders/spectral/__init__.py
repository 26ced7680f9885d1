"""Ownership from spectral anisotropy (Ramenahalli, Mihalas and Niebur). The public names are in `spectral.py`."""
