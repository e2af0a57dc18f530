"""See how recurrent networks recognise speech."""
