"""The rules of English: how its numbers, signs and abbreviations are read aloud."""
