"""Text as it is spoken, and as it is scored."""

import random
import re
import unicodedata

import jiwer
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from whisper_normalizer.english import EnglishNumberNormalizer

from asrcore.language.english.number_names import cardinal
from asrcore.language.error_rates import compare_texts
from asrcore.language.normaliser import as_spoken, is_ignored, normalise
from asrcore.store import ROOT

quick = settings(max_examples=200, deadline=None, derandomize=True)


def table(text):
    return [[cell.strip() for cell in row.split("|")] for row in text.strip().splitlines()]


SPOKEN = table("""
    Mr. O’Neil, MRS. Smith-Jones! | mister o'neil missus smith jones
    'Tis the girls' café; naïve Æsop | tis the girls cafe naive aesop
    in 1984, the 1960s, the 21st | in nineteen eighty four the nineteen sixties the twenty first
    1,200 & 105 | one thousand two hundred and one hundred five
    3.14% of 007 | three point one four percent of zero zero seven
    $1, £5.50 | one dollar five pounds and fifty pence
    $5 million or $5-10m | five million dollars or five to ten million dollars
    10:00, 10:05 or 10 a.m. | ten o'clock ten oh five or ten a m
    -12°C, COVID-19 | minus twelve degrees celsius covid nineteen
    1/2, 1½ or 5 km | one half one and a half or five kilometers
    call 555-1234 on May 5 | call five five five one two three four on may fifth
    soft\u00adhyphen\u00a0a_b ﬁn | softhyphen a b fin
    Um, it 's the(2) end, mm-hmm | um it's the end mm hmm
    [T]he walk[ed] [laughter-yes] | the walked yes
    Привет, мой | привет мой
    ... |
""")

# The first of each row is right for every other, whichever is the reference.
SAME = table("""
    $5 million | five million dollars | $5,000,000 | $5M | 5 million dollars
    $1.5 billion | one point five billion dollars | one and a half billion dollars | $1,500,000,000
    $2.50 | two dollars and fifty cents | two dollars fifty | two fifty | 2 dollars and 50 cents
    $0.99 | ninety nine cents | 99¢ | 99 cents
    $1 | one dollar | a dollar | $1.00
    a $20 bill | a twenty dollar bill | a 20-dollar bill
    £3.05 | three pounds and five pence | three pounds five | three oh five
    €1,500 | fifteen hundred euros | one thousand five hundred euros | 1500 € | €1500
    $5 to $10 | five to ten dollars | five dollars to ten dollars | $5-$10 | $5-10
    $5/hour | five dollars an hour | $5 per hour
    ¥500 or ₹20 | five hundred yen or twenty rupees
    10:00 | ten o'clock | ten | 10 o'clock | ten o clock
    10:00 a.m. | ten a m | ten am | 10 AM | 10am | 10 a.m. | ten o'clock a m | 10.00 am
    9:05 pm | nine oh five p m | nine o five pm | five past nine p m | 9.05 p.m.
    10:30 | ten thirty | half past ten | 10.30 | half past 10
    7:45 | seven forty-five | a quarter to eight | quarter to 8
    14:00 | fourteen hundred | two p m | 2 pm | two o'clock
    -12 | minus twelve | negative twelve | −12 | minus 12
    -3.5°F | minus three point five degrees Fahrenheit
    2 + 2 = 4 | two plus two equals four | 2+2=4
    1/2 | one half | a half | half | ½
    3/4 | three quarters | three fourths | three over four | ¾
    2 1/2 | two and a half | 2½ | 2.5 | 2-1/2
    24/7 | twenty four seven | 24-7
    120/80 | one twenty over eighty | 120 over 80
    50% | fifty percent | fifty per cent | 50 percent | 50 %
    5-10% | five to ten percent | 5% to 10% | 5 to 10 percent
    0.5 | zero point five | point five | nought point five | oh point five | .5 | 0.50
    3rd, 22nd, 101st | third twenty-second one hundred and first
    the 100th | the hundredth | the one hundredth
    1984 | nineteen eighty-four | one thousand nine hundred and eighty four | 1,984
    1905 | nineteen oh five | nineteen o five | nineteen hundred and five
    2008 | two thousand eight | two thousand and eight | twenty oh eight
    2024 | twenty twenty-four | two thousand and twenty four
    the 1990s | the nineteen nineties | the 1990's
    the '60s | the sixties | the 60s
    1939–45 | nineteen thirty nine to forty five
    10-15 | ten to fifteen | ten fifteen | 10 to 15 | 10 - 15
    101 | one hundred and one | one hundred one | a hundred and one | one oh one | hundred and one
    100 | a hundred | one hundred | hundred
    1,000,000 | a million | one million | 1 million | 1000000 | 1 000 000
    250,000 | two hundred and fifty thousand | 250 thousand | 250k
    007 | zero zero seven | oh oh seven | double oh seven
    90210 | nine oh two one oh | nine zero two one zero | 9 0 2 1 0 | 9-0-2-1-0
    555-1234 | five five five one two three four | triple five twelve thirty four | 5551234
    (800) 555-0100 | eight hundred five five five oh one hundred | 8005550100 | 800 555 01 00
    May 5, 2020 | may fifth twenty twenty | May 5th, 2020 | 5/5/2020 | 2020-05-05
    4 July | the fourth of july | 4th July | 4th of July
    5 km | five kilometers | five kilometres | 5km | five km
    3 mm | three millimetres | three mm
    No. 5 | number five | #5
    version 1.2.3 | version one point two point three
    World War II | world war two | World War 2
    Henry VIII | henry the eighth
    Mr. and Mrs. Brown | mister and missus brown | mr and mrs brown
    Dr. Who on Elm Dr. | doctor who on elm drive
    St. Paul's on Main St. | saint paul's on main street
    OK | okay | O.K. | ok
    U.S.A. | USA | u s a
    I'm sure it's been done, so don't | i am sure it has been done so do not
    can't | cannot | can not | can`t
    x ≥ 5 | x is greater than or equal to five | x at least 5
    gonna | going to
    alright | all right
    my neighbour's favourite colour | my neighbor's favorite color
    light-headed | lightheaded | light headed
    today | to day | to-day
    R&D at example.com | r and d at example dot com
    the ER | the er | the e r
    café | cafe | CAFÉ
    José and Zoë went home | jose and zoe went home
    so yes | uh so, um, yes | Hmm. So, mm-hmm, er, yes, uh-huh | ehm so yes
    ＡＢＣ　１２ | abc twelve
""")

# No two of a row are the same.
DIFFERENT = table("""
    15 | 50 | 1.5 | -15 | 15% | $15 | £15 | 15th | 1/5 | 1 5 | 1-5 | 150 | 0.15 | 015 | 1:5 pm
    fifteen | 50 | 1.5 | -15 | 15% | $15 | 15th | 1/5 | 150 | 115
    $2.50 | $250 | $2.05 | $25 | 250 | $2.15 | €2.50 | two dollars
    $100.50 | one hundred fifty | one hundred fifty dollars
    $5 million | $5 billion | $5 | 5 million | $50 million | five dollars million
    21 | 20 1 | 201 | 20-1 | 2.1 | 2 1
    twenty one | 201 | 2001 | 20.1 | 12
    ≥5 | ≤5 | 5
    101 | 100 1 | 110 | 1.01 | 11
    one hundred and one | one hundred and two | 100 | 1001
    2025 | 2020 5 | 20.25 | 2052
    10:30 | 10:13 | 10:03 | 10.3 | 10:30 pm | 10:30 am | half past eleven
    10:50 | 10-11 | ten past eleven
    3.14 | 314 | 31.4 | 3.41
    5-10 | 510 | 5.10 | 5/10 of
    1/2 | 1/3 | 2/1 | 12 | 1.2 | 1st
    3/4/2020 | 4/3/2020 | 3/4/2021
    555-1234 | 555-1243 | 555-123
    10² | 102 | 1½ | 11/2
    between one hundred and two hundred | between 100 200
    le piano est à la place | le piano est a la place
    il a été important | il a ete important
    it's | its | it was
    it is | it has
    no one | number one
    saint | street
    go to the ER | go to the
""")

OTHER_WORDS = table("""
    कुल | कल
    दिन | दान
    がっこう | かっこう
    パン | バン
    мой | мои
    всё | все
    عَلِمَ | عُلِمَ
    سأل | سال
    ข้าว | ขาว
    말 | 물
    tällä | talla
    säde | sade
    má | ma
    bàn | bán
    papá | papa
    schön | schon
    Maße | Masse
""")


@pytest.mark.parametrize(("written", "spoken"), SPOKEN)
def test_text_as_it_is_spoken(written, spoken):
    assert as_spoken(written) == spoken


def test_the_manuals_examples_hold():
    manual = (ROOT / "docs" / "text.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], {})
    examples = re.findall(r"^\|[^|]*\| `([^`]*)` \| `([^`]*)` \|$", manual, re.MULTILINE)
    assert len(examples) > 5
    assert [(written, as_spoken(written)) for written, _ in examples] == examples


@pytest.mark.parametrize("row", SAME, ids=lambda row: row[0])
def test_a_right_transcript_has_no_errors_however_it_is_written(row):
    first, *others = row
    for other in others:
        for frame in ("{}", "Well, they said {} at once."):
            for texts in [(first, other), (other, first)]:
                errors = compare_texts(*map(frame.format, texts))
                assert errors.words.errors == errors.characters.errors == 0, (texts, errors)


@pytest.mark.parametrize("row", DIFFERENT, ids=lambda row: row[0])
def test_a_wrong_number_or_word_is_an_error(row):
    for i, reference in enumerate(row):
        for hypothesis in row[:i] + row[i + 1 :]:
            assert compare_texts(reference, hypothesis).words.errors, (reference, hypothesis)


def test_numbers_are_named_as_whispers_normaliser_reads_them():
    rng, to_digits = random.Random(0), EnglishNumberNormalizer()
    for number in (rng.randrange(2, 10 ** rng.randint(1, 12)) for _ in range(300)):
        assert to_digits(as_spoken(f"{number:,}")) == str(number)


@pytest.mark.parametrize("form", ["{}", "{:,}", "${}", "{}%", "-{}", "0.{}"])
def test_a_number_never_matches_its_neighbours(form):
    rng = random.Random(0)
    for number in (rng.randrange(11, 10 ** rng.randint(2, 7)) for _ in range(60)):
        digits = str(number)
        others = {number + 1, number * 100 + 1, int(digits[::-1]), int(digits.replace("0", ""))}
        for other in others - {number}:
            if f"{other}".strip("0") != digits.strip("0") or form != "0.{}":
                assert compare_texts(form.format(number), form.format(other)).words.errors
            assert compare_texts(digits, cardinal(other)).words.errors


def test_the_reference_is_the_same_for_every_hypothesis_and_one_wrong_digit_is_one_error():
    reference = "It's 1984, nine oh two one one."
    for hypothesis in ["", "it is one thousand nine hundred eighty four", "It's 1984, 90210."]:
        errors = compare_texts(reference, hypothesis)
        assert errors.reference == normalise(reference)
    assert errors.words.errors == 1


def test_a_long_text_is_scored_like_its_sentences():
    rng = random.Random(0)
    rows = [row for row in rng.choices(SAME, k=400) if "ER" not in row[0]]
    reference = " ".join(f"then came {row[0]} of course." for row in rows)
    hypothesis = " ".join(f"then game {rng.choice(row)} of course." for row in rows)
    assert compare_texts(reference, hypothesis).words.errors == len(rows)


@quick
@given(*[st.lists(st.sampled_from(["the", "cat", "and", "one", "a", "b", "dog"]), max_size=9)] * 2)
def test_plain_words_score_as_in_jiwer(reference, hypothesis):
    texts = " ".join(["so", *reference]), " ".join(hypothesis)
    assert compare_texts(*texts).words.rate == pytest.approx(jiwer.wer(*texts))


@quick
@given(st.text("0123456789$€.,:/-% 'amkst½é[]()<>") | st.text(), st.sampled_from(["en", "fi"]))
def test_any_text_equals_itself_and_has_the_same_reference_for_all(text, language):
    assert compare_texts(text, text, language).words.errors == 0
    assert compare_texts(text, "a 1/2 it's", language).reference == normalise(text, language)
    assert language != "en" or not set(as_spoken(text)) & set("0123456789")


@pytest.mark.parametrize(
    "tag",
    [
        *("[noise]", "[NOISE]", "<unk>", "<UNK>", "!SIL", "{breath}", "{COUGH}", "(laughter)"),
        *("(Applause)", "(clears throat)", "(audience laughs)", "[vocalized-noise]", "<COMMA>"),
        *("[BLANK_AUDIO]", "[door slams]", "[inaudible 00:12:03]", "++NOISE++", "%HESITATION"),
        *("*laughs*", "<SPOKEN_NOISE>", "[spk]", "</i>", "♪", "[音楽]", "（笑）"),
        "ignore_time_segment_in_scoring",
    ],
)
def test_tags_are_neither_spoken_nor_scored(tag):
    assert as_spoken(f"{tag} Good {tag} day {tag}") == "good day"
    assert normalise(f"Good {tag} day", "de") == normalise(f"Good {tag} day") == "good day"


@pytest.mark.parametrize(
    "text",
    [
        *("the winners (highlighted in bold) go on", "Generations (Of Gospel Music)"),
        *("he (John) left", "the [red] car", "she went [to the old shop] today"),
        *("a {very long} walk", "it is <not at all> so", "I *really* mean it", "call me (phone)"),
    ],
)
def test_real_words_in_brackets_stay(text):
    assert (
        normalise(text)
        == " ".join("".join(c for c in text if c not in "()[]{}<>*").split()).lower()
    )


def test_only_the_marker_makes_an_utterance_ignored():
    assert is_ignored("IGNORE_TIME_SEGMENT_IN_SCORING")
    assert not is_ignored("[noise]") and not is_ignored("ignore the time")


@pytest.mark.parametrize("language", ["en", "xx"])
@pytest.mark.parametrize(("word", "other"), OTHER_WORDS)
def test_marks_that_make_another_word_count(word, other, language):
    assert compare_texts(word, other, language).words.rate == 1
    assert compare_texts(other, word, language).words.rate == 1
    decomposed = unicodedata.normalize("NFD", word)
    assert compare_texts(word, decomposed, language).characters.errors == 0


@pytest.mark.parametrize(
    ("reference", "hypothesis"),
    table("""
        Ещё ёлка! | еще елка
        كَتَبَ الوَلَدُ | كتب الولد
        שָׁלוֹם | שלום
        Straße | STRASSE
        ΟΔΟΣ | οδος
        यह २० है। | यह 20 है
        ｶﾞｯｺｳ | ガッコウ
        今日は、晴れです。 | 今日は晴れです
        我 喜欢 iPhone | 我喜欢iPhone
        ฉัน กิน ข้าว | ฉันกินข้าว
    """),
)
def test_other_ways_to_write_the_same_words_do_not_count(reference, hypothesis):
    for texts in [(reference, hypothesis), (hypothesis, reference)]:
        errors = compare_texts(*texts)
        assert errors.words.errors == errors.characters.errors == 0


def test_in_a_script_without_spaces_the_reference_says_what_a_word_is():
    segmented = compare_texts("我 喜欢 北京", "我喜换北京")
    assert (segmented.hypothesis, segmented.words.errors) == ("我 喜换 北京", 1)
    whole = compare_texts("我喜欢北京", "我 喜换 北京")
    assert (whole.words.rate, whole.characters.rate) == (1, 1 / 5)


def test_another_language_has_no_english_rules():
    assert as_spoken("Dr. Één, er is um 10:30 café!", "nl") == "dr één er is um 10:30 café"
    assert normalise("Er is -1,5% um", "nl") == "er is -1,5 % um"
    assert normalise("IŞIK İçin", "tr") == "ışık için"
    assert normalise("Mr. 2", "en-GB") == "mister two"
    assert normalise("Hän on täällä 5") == "hän on täällä 5"
    assert compare_texts("5", "five", "nl").words.errors == 1


def test_money_may_part_its_thousands_with_spaces():
    assert as_spoken("$750 000") == as_spoken("$750,000")


def numeral_soup(rng):
    pieces = [*"$£€-./:,%x ", " ", " 000", ",000", "0", "00", "1", "7", "25", "1984", "9" * 14]
    pieces += ["st", "th", "s", "k", "m", " million", " to ", " pm", " may ", " km", "½", "²", "٣"]
    return "".join(rng.choices(pieces, k=rng.randint(2, 7)))


def test_any_run_of_digits_and_signs_is_read_and_matches_itself():
    rng = random.Random(0)
    for _ in range(1500):
        text = f"it is {numeral_soup(rng)}"
        assert not compare_texts(text, text).words.errors, text
