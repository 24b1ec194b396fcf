"""The search for the edits that hide the sensitive rules with the fewest side effects."""
