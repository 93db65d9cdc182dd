"""What differs between Linux, macOS and Windows, with one file for each concern."""
