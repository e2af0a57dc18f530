"""Four notebooks in which students write a part of a recogniser, and check it against ours."""
