"""Differentially private synthetic tables. `making.py` has the steps, and the argument that they are private."""
