"""What each kind of network learns from: its batches, its loss and its scores."""
