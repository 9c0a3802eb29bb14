"""Other people's networks, read from the user's folder. They label training photos and are never shipped."""
