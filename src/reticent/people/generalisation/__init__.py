"""From a task to groups, and from groups to the cells of a release."""
