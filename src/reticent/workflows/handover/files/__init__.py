"""The plan's file and the release's folder, as they are stored."""
