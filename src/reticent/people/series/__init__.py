"""Releases of the same people, one after another, that stay protected when they are laid side by side."""
