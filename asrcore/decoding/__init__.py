"""Arrays in, symbols with times out."""
