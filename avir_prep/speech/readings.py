"""The ways in which a text might be read aloud."""

import re

from avir_protocols.words import DIGITS, spoken_words

Reading = tuple[str, ...]


def readings(text: str) -> list[list[Reading]]:
    """For each word or number of the text in turn, the runs of words that it could be spoken as.

    Raises ValueError for a number whose reading would be a guess.
    """
    if unclear := re.search(
        r"\S*([$£€]\s?\d|\d\s?[$£€°]|\d[:/]\d|\d['\N{RIGHT SINGLE QUOTATION MARK}]?s\b|[¼½¾])\S*", text
    ):
        raise ValueError(f"{unclear[0]!r} could be read in many ways; write it in words")
    text = re.sub(r"(?<![\d,])\d{1,3}(,\d{3})+(?!\d)", lambda match: match[0].replace(",", ""), text)
    text = re.sub(r"(?<=\d)\.(?=\d)", " point ", text).replace("%", " percent ").replace("&", " and ")
    pieces = (
        piece
        for word in spoken_words(text)
        for piece in re.findall(r"[0-9]+(?:(?:st|nd|rd|th)$)?|[^0-9]+", word)
    )
    return [_number(piece) if piece[0] in "0123456789" else [(piece,)] for piece in pieces]


def _number(piece: str) -> list[Reading]:
    from num2words import num2words

    digits = piece.rstrip("stndrh")
    ways = [tuple(DIGITS[int(digit)] for digit in digits)]
    if len(digits) <= 12 and not digits.startswith("0"):
        forms = ["ordinal"] if digits != piece else ["cardinal", "year"] if len(digits) == 4 else ["cardinal"]
        named = [tuple(spoken_words(num2words(int(digits), to=form))) for form in forms]
        ways += [*named, *(tuple(word for word in way if word != "and") for way in named)]
    return list(dict.fromkeys(ways))
