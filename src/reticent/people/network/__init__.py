"""The edges between people, and the masked network that is published in their place."""
