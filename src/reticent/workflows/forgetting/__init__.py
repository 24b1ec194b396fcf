"""`train` and `forget`: models that know who trained them."""
