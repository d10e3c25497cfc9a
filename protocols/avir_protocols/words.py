"""From text as it is shown to the words that are spoken."""

import re
import unicodedata

DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
GRID_SLOTS = (
    ("bin", "lay", "place", "set"),
    ("blue", "green", "red", "white"),
    ("at", "by", "in", "with"),
    tuple("abcdefghijklmnopqrstuvxyz"),
    DIGITS,
    ("again", "now", "please", "soon"),
)
"""A GRID sentence has one word from each."""
_DIGIT_NAMES = {str(number): name for number, name in enumerate(DIGITS)}


def spoken_words(text: str) -> list[str]:
    """Lower case, without punctuation, and with lone digits spelled out."""
    text = unicodedata.normalize("NFKC", text).lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    text = re.sub(r"\[[^\[\]]*\]", " ", text)  # Notes such as [laughs].
    # By category, since a regular expression's \w leaves out the vowel signs of Indic scripts.
    kept = "".join(c if unicodedata.category(c)[0] in "LMN" or c == "'" else " " for c in text)
    words = (word.strip("'") for word in kept.split())
    return [_DIGIT_NAMES.get(word, word) for word in words if word]


def grouped_for_reading(text: str) -> list[str]:
    """A string of digits in groups of five, which the eye keeps its place in. Other text stays whole."""
    if not re.fullmatch(r"\d( \d){5,}", text):
        return [text]
    digits = text.split()
    return [" ".join(digits[start : start + 5]) for start in range(0, len(digits), 5)]


def unaccented(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
