"""The symbols that networks predict. A label's position is its output unit."""

from string import ascii_lowercase

BLANK = "_"
SPACE = " "
SILENCE = "SIL"

# ARPAbet without stress, as in CMUdict.
PHONES = (
    *("AA", "AE", "AH", "AO", "AW", "AY", "B", "CH", "D", "DH", "EH", "ER", "EY"),
    *("F", "G", "HH", "IH", "IY", "JH", "K", "L", "M", "N", "NG", "OW", "OY"),
    *("P", "R", "S", "SH", "T", "TH", "UH", "UW", "V", "W", "Y", "Z", "ZH"),
)

# Both CTC alphabets have the blank at 0 and the word break at 1.
CTC_LETTERS = (BLANK, SPACE, "'", *ascii_lowercase)
CTC_PHONEMES = (BLANK, SPACE, *PHONES)
FRAME_PHONES = (SILENCE, *PHONES)
FRAME_UNITS = len(FRAME_PHONES)
