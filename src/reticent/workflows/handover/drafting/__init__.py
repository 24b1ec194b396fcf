"""What `init` guesses of some tables, and the plan that it writes from that."""
