"""Classifiers, and what every use of one needs: classes, features, splits and model files."""
