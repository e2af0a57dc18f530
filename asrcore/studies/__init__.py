"""What the app says of the two works and of training, worked out from saved results."""
