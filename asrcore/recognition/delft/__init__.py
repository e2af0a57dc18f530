"""The stages of the Delft chain, which `asrcore.recognition.chain` joins."""
