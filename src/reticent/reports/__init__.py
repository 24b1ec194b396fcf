"""Views of what a verb found: JSON, the terminal and HTML. They know no feature."""
