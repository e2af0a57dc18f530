"""How phones are shown: their classes, their IPA symbols, and a word that has each."""

from collections.abc import Mapping

from asrcore.language.alphabet import SILENCE

Notation = Mapping[str, str]  # from ARPAbet to what is shown

# Within a class, neighbours sound alike, so that confusions lie near a diagonal.
_TABLE = {
    "vowels": "IY i beat, IH ɪ bit, EH ɛ bet, AE æ bat, AH ʌ but, AA ɑ father, AO ɔ law, "
    "UH ʊ book, UW u boot, ER ɝ bird",
    "diphthongs": "EY eɪ bait, AY aɪ bite, OY ɔɪ boy, AW aʊ now, OW oʊ boat",
    "approximants": "L l let, W w wet, R ɹ red, Y j yes",
    "nasals": "M m met, N n net, NG ŋ sing",
    "stops": "P p pet, B b bed, T t ten, D d day, K k key, G ɡ get",
    "affricates": "CH tʃ chin, JH dʒ joy",
    "fricatives": "SH ʃ she, ZH ʒ vision, S s see, Z z zoo, F f fee, V v van, TH θ thin, "
    "DH ð then, HH h he",
    "silence": f"{SILENCE} ‖ pause",
}
_ROWS = [(kind, *row.split()) for kind, rows in _TABLE.items() for row in rows.split(", ")]

# Each is keyed by ARPAbet, in the order of the table.
CLASS = {phone: kind for kind, phone, _, _ in _ROWS}
IPA = {phone: symbol for _, phone, symbol, _ in _ROWS}
EXAMPLE_WORD = {phone: word for _, phone, _, word in _ROWS}
NOTATIONS = {"ARPAbet": {phone: phone for phone in IPA}, "IPA": IPA}
