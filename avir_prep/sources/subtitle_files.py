"""Choose a video's subtitles among the files named after it, such as NAME.srt or NAME.de.vtt."""

from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from avir_prep.runtime.files import loosely
from avir_prep.runtime.wording import count
from avir_prep.sources.cues import Subtitles
from avir_prep.sources.listing import File, Listing
from avir_prep.sources.subtitles import read_subtitles
from avir_protocols.languages import base_of, known_language

_FALLING_RANK = ".srt", ".vtt", ".json"  # The first two are the likelier to have been corrected.
_NO_LANGUAGES = {"bak", "tmp"}


class _Candidate(NamedTuple):
    file: File
    tags: list[str]
    """What stands between the video's name and the extension."""

    @property
    def language(self) -> str:
        tags = (tag.removesuffix("-orig") for tag in self.tags if tag not in _NO_LANGUAGES)
        return next(filter(None, map(known_language, tags)), "")


class SubtitleFiles:
    """The subtitle files of a source, by their videos."""

    def __init__(self, listing: Listing) -> None:
        self._candidates: dict[str, list[_Candidate]] = defaultdict(list)
        self._unused: list[File] = []
        files = [file for file in listing.files if file.suffix in _FALLING_RANK]
        names = {loosely(video.bare) for video in listing.videos} if files else set()
        for file in files:
            name, tags = loosely(file.bare), list[str]()
            while name not in names and "." in name.rpartition("/")[2]:
                name, _, tag = name.rpartition(".")
                tags.insert(0, tag)
            # Forced subtitles translate only what is said in other languages.
            if name in names and "forced" not in tags:
                self._candidates[name].append(_Candidate(file, tags))
            elif file.suffix != ".json" and (name in names or not listing.is_one_video):
                self._unused.append(file)
        for own in self._candidates.values():
            own.sort(key=lambda one: (_FALLING_RANK.index(one.file.suffix), len(one.tags)))

    def notes(self) -> list[str]:
        """Name any subtitles that no video can use."""
        if not self._unused:
            return []
        return [
            f"Passed over {count(len(self._unused), 'subtitle file')}, as {self._unused[0].source}. "
            "Subtitles must have their video's name, and forced ones are no transcript."
        ]

    def choose(self, bare_name: str, language: str) -> tuple[File, Subtitles] | None:
        """Read a video's subtitles in the spoken language, since any others are a translation.

        Raise ValueError if they cannot be read, or if it is unclear which are meant.
        """
        found = self._candidates.get(loosely(bare_name), []) if self._candidates else []
        spoken = language or _heard_language(found)
        languages = sorted({base_of(own.language) for own in found} - {""})
        meant = base_of(spoken) or (languages[0] if len(languages) == 1 else "")
        fitting = [own for own in found if base_of(own.language) in ("", meant)]
        for own in fitting:
            try:
                if subtitles := read_subtitles(own.file.path):
                    written = own.language or known_language(subtitles.language)
                    return own.file, subtitles._replace(language=written or spoken)
            except (OSError, ValueError) as error:
                cause = error.strerror if isinstance(error, OSError) else error
                raise ValueError(f"{own.file.source} cannot be read ({cause})") from error
        if len(fitting) < len(found):
            raise ValueError(
                f"its subtitles are in {' and '.join(languages)}; name the language that is spoken with "
                "--language, and give it subtitles in that"
            )
        return None


def _heard_language(found: list[_Candidate]) -> str:
    """Whisper has heard the language, even if another file has the better text."""
    for own in found if len(found) > 1 else ():
        with suppress(OSError, ValueError):  # This is reported if the file is chosen.
            if own.file.suffix == ".json" and (subtitles := read_subtitles(own.file.path)):
                return known_language(subtitles.language)
    return ""
