"""The compiled core that every tree learner shares. It sees arrays only, and never recurses."""
