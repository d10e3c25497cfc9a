"""A script holds the prompts that a speaker reads, and the lighting conditions to read them under."""

import re
from collections.abc import Iterable
from hashlib import sha256
from itertools import groupby
from pathlib import Path
from typing import Annotated

from msgspec import Meta, field

from avir_protocols.cues import Cues
from avir_protocols.errors import ProtocolError
from avir_protocols.languages import ENGLISH, UNDETERMINED, guess_languages, is_english, language_code
from avir_protocols.names import check_id, column_name
from avir_protocols.text import read_text
from avir_protocols.toml_files import Strict, load_toml, locate
from avir_protocols.words import SIGNS, spoken_words

LONGEST_PROMPT = 400
MOST_PROMPTS = 5000
_TAKEN_NAMES = (
    "id",
    "language",
    "lighting",
    "note",
    "set",
    "sex",
    "source",
    "speaker",
    "split",
    "text",
    "verdict",
)


class Lighting(Strict, frozen=True):
    """A lighting condition has an id, a name and instructions for setting it up."""

    id: str
    name: str = ""
    instructions: str = ""

    def __post_init__(self) -> None:
        check_id("lighting", self.id)

    @property
    def title(self) -> str:
        """Give the name to show, or the id if there is none."""
        return self.name or self.id


class Wording(Strict, frozen=True):
    """A wording is the text to show, with the words to say if they differ from it."""

    show: str
    say: str = ""
    id: str = ""
    """Without one, a prompt is named by its set and its place there."""
    attributes: dict[str, str] = field(default_factory=dict)
    """These become attributes of its clips."""

    def __post_init__(self) -> None:
        if self.id:
            check_id("prompt", self.id)
        if len(self.show) > LONGEST_PROMPT:
            raise ValueError(f"a prompt of over {LONGEST_PROMPT} characters does not fit a screen; split it")
        if not spoken_words(self.say or self.show):
            raise ValueError(f"the prompt {self.show!r} has no words; remove it")


class PromptSet(Strict, frozen=True):
    """A set is a named list of prompts, as the script's author wrote them."""

    id: str
    prompts: list[str | Wording]
    vocabulary: str = ""
    """The set should cover these words, and check-script reports any that it lacks."""

    def __post_init__(self) -> None:
        check_id("set", self.id)
        if not self.wordings():
            raise ValueError("there are no prompts; add some")

    def wordings(self) -> list[Wording]:
        """List the prompts, with each plain string made a `Wording`."""
        return [Wording(prompt) if isinstance(prompt, str) else prompt for prompt in self.prompts]

    def ids(self) -> list[str]:
        """List the prompts' ids."""
        return [own.id or f"{self.id}-{number:02}" for number, own in enumerate(self.wordings(), 1)]


class Prompt(Strict, frozen=True):
    """A prompt is one thing to read: its id, its set, the text to show and the words to say."""

    id: str
    set: str
    show: str
    say: str
    language: str = ""
    """The script's, if it named one."""
    attributes: tuple[tuple[str, str], ...] = ()

    def text(self, language: str) -> str:
        """Give a take's text: the words to be said in English, and what was shown in any other language.

        That holds even for takes whose `say` was spelled in the wrong language, or that split 3.5 in two.
        """
        pieces = re.sub(r"[^\w'\[\]]", " ", self.show)
        if is_english(language):
            is_split = re.search(r"[0-9%&]", self.show) and spoken_words(self.say) == spoken_words(pieces)
            return " ".join(spoken_words(self.show)) if is_split else self.say
        spellings = (self.show, language), (self.show, UNDETERMINED), (self.show, ENGLISH), (pieces, ENGLISH)
        return self.show if any(self.say.split() == _to_say(*own) for own in spellings) else self.say


class Field(Strict, frozen=True):
    """A field is something that the lab asks of each speaker. Without `choices`, any text will do."""

    name: str
    choices: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not self.key or self.key in _TAKEN_NAMES:
            raise ValueError(f"a field cannot be called {self.name!r}; choose another name")

    @property
    def key(self) -> str:
        """Give the name of its attribute, such as age_band."""
        return column_name(self.name)


class Script(Strict, frozen=True):
    """A script has sets of prompts, all of which are read under each lighting condition."""

    name: str
    sets: Annotated[list[PromptSet], Meta(min_length=1)]
    lighting: Annotated[list[Lighting], Meta(min_length=1, max_length=12)] = field(
        default_factory=lambda: [Lighting("even", "Even light", "Light the speaker's face evenly.")]
    )
    repetitions: Annotated[int, Meta(ge=1)] = 1
    rotate_lighting: bool = False
    language: str = ""
    shuffle_seed: int | None = None
    """With one, each speaker reads each set in an order of their own."""
    fields: Annotated[list[Field], Meta(max_length=8)] = field(default_factory=list)
    cues: Cues = Cues()
    prompts_file: str = ""
    """The spreadsheet that the sets came from, if a TOML file named one."""

    def __post_init__(self) -> None:
        _check_unique("field", (own.key for own in self.fields))
        _check_unique("prompt", (name for prompt_set in self.sets for name in prompt_set.ids()))
        if self.language:
            language_code(self.language)
        _check_unique("set", (prompt_set.id for prompt_set in self.sets))
        _check_unique("lighting", (lighting.id for lighting in self.lighting))
        if self.repetitions * sum(len(prompt_set.prompts) for prompt_set in self.sets) > MOST_PROMPTS:
            raise ValueError(f"there are more than {MOST_PROMPTS} prompts; split the script")

    def spoken_language(self) -> str:
        """Give the language that the script names. If it names none, it is English only if it looks so."""
        if self.language:
            return language_code(self.language)
        texts = [wording.say or wording.show for own in self.sets for wording in own.wordings()]
        guesses = list(guess_languages(texts).values())
        return ENGLISH if 2 * guesses.count(ENGLISH) > len(guesses) else UNDETERMINED

    def prompts(self) -> list[Prompt]:
        """List the prompts in reading order.

        An id is the set, the place in it, and any repetition: digits-04, digits-04.2.
        """
        prompts, language = [], self.spoken_language()
        named = language if self.language else ""
        for repetition in range(1, self.repetitions + 1):
            suffix = f".{repetition}" if repetition > 1 else ""
            for prompt_set in self.sets:
                for name, wording in zip(prompt_set.ids(), prompt_set.wordings(), strict=True):
                    show = " ".join(wording.show.split())
                    say = " ".join(_to_say(wording.say or wording.show, language))
                    attributes = tuple(wording.attributes.items())
                    prompts.append(Prompt(name + suffix, prompt_set.id, show, say, named, attributes))
        return prompts

    def in_order(self, prompts: list[Prompt], speaker: str, lighting: str) -> list[Prompt]:
        """Put the script's prompts in the order that this speaker reads them under that lighting.

        Sets and repetitions keep their places, and a new prompt does not reorder the others.
        """
        if self.shuffle_seed is None:
            return prompts

        def lot(prompt: Prompt) -> bytes:
            return sha256(f"{self.shuffle_seed}/{speaker}/{lighting}/{prompt.id}".encode()).digest()

        runs = groupby(prompts, lambda prompt: (prompt.set, prompt.id.partition(".")[2]))
        return [prompt for _, run in runs for prompt in sorted(run, key=lot)]


def load_script(name_or_path: str) -> Script:
    """Load a shipped script by its name, or a TOML file or a file with a prompt on each line by its path."""
    path = locate(name_or_path, Path(__file__).with_name("scripts"))
    return load_toml(path, Script) if ".toml" in path.name.lower() else _load_lines(path)


def _load_lines(path: Path) -> Script:
    place = ""
    try:
        prompts: list[str | Wording] = []
        language = ""
        for number, line in enumerate(read_text(path).splitlines(), 1):
            place = f", line {number}"
            if line.strip() == "[[sets]]":
                raise ValueError("this is TOML; end the file's name in .toml")
            if named := re.fullmatch(r"\s*#\s*language\s*[:=](.*)", line, re.IGNORECASE):
                language = language_code(named[1].strip(' "'))
            if line.strip() and not line.lstrip().startswith("#") and len(prompts) <= MOST_PROMPTS:
                prompts.append(Wording(line))
        place = ""
        return Script(path.stem, [PromptSet("prompt", prompts)], language=language)
    except (OSError, ValueError) as error:
        raise ProtocolError(f"{path}{place}: {error}.") from error


def _check_unique(kind: str, ids: Iterable[str]) -> None:
    seen = set()
    for name in ids:
        if name.lower() in seen:
            raise ValueError(f"the {kind} id {name!r} is used twice; rename one")
        seen.add(name.lower())


def _to_say(text: str, language: str) -> list[str]:
    """A stored prompt is known by these words, and has no signs among them."""
    return [word for word in spoken_words(text, language) if word not in SIGNS]
