"""Each notebook's checks. The right answers come from the code that recognition runs."""
