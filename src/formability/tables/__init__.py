"""Users' files into validated tables."""
