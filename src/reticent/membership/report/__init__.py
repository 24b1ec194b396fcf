"""What `audit`, `harden` and `obfuscate` tell the owner."""
