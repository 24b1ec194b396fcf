"""Tables: reading, writing, what their cells mean, and the roles of their columns."""
