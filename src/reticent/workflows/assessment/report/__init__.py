"""What an assessment tells the owner, and the officer who signs for it."""
