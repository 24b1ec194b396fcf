"""Judge a release from its recipient's side: what it gives away, and whether its findings are the original's."""
