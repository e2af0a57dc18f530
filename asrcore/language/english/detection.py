"""Tell English with a few accents from another language, for texts whose language is not given."""

from asrcore.language.dictionary import word_frequencies
from asrcore.language.writing import split_words, without_accents

# English writes these with or without their accents.
_LOANWORDS = {
    *("cafe", "cafes", "naive", "naively", "naivete", "resume", "resumes", "fiance", "fiancee"),
    *("cliche", "cliches", "facade", "facades", "deja", "decor", "entree", "protege", "puree"),
    *("saute", "sauteed", "souffle", "soiree", "matinee", "jalapeno", "jalapenos", "pinata"),
    *("creme", "brulee", "crepe", "crepes", "chateau", "touche", "voila", "debut", "elite"),
}
# Short words turn up by chance in other languages, so only the very common ones are evidence.
_LEAST_FREQUENCY_IF_SHORT = 1e-4
_LEAST_FREQUENCY = 5e-7
_LEAST_EVIDENCE = 3  # letters


def english_share(reference: str, hypothesis: str) -> float:
    """Return the share of a folded reference's words that are everyday English, from 0 to 1.

    It is 1 if neither text has a letter outside ASCII. A word that either text writes with accents
    is no evidence of English, unless it is a loanword.
    """
    both = f"{reference} {hypothesis}"
    if both.isascii():
        return 1
    accented = {without_accents(word) for word in split_words(both) if not word.isascii()}
    if not accented:
        return 1

    frequencies = word_frequencies()
    english, others = [], []
    for word in split_words(without_accents(reference)):
        least = _LEAST_FREQUENCY_IF_SHORT if len(word) <= 3 else _LEAST_FREQUENCY
        could_be_a_name = word in accented and word in frequencies  # such as "José"
        if word in _LOANWORDS or (word not in accented and frequencies.get(word, 0) >= least):
            english.append(word)
        elif not (could_be_a_name or word.isdigit()):
            others.append(word)
    if sum(map(len, english)) < _LEAST_EVIDENCE:
        return 0
    return len(english) / (len(english) + len(others))
