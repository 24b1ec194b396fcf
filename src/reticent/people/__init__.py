"""People: who a row is. `risk` measures it, and `anonymize` protects it."""
