"""What several pages use: the frame, the recording, the models and the output."""
