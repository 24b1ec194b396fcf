"""What a plan is, and what a feature implements to take part in one."""
