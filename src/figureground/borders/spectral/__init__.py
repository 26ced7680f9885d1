"""Ownership from spectral anisotropy (Ramenahalli, Mihalas and Niebur). `figureground.spectral` has the public names."""
