"""Who trained a model: membership tests, encodings and hardening."""
