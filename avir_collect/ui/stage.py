"""Show the operator what happens next: a prompt to read, or else something for them to do."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QSizePolicy

from avir_collect.hands_free import HandsFree
from avir_collect.progress import Mark
from avir_collect.session import Session, State
from avir_collect.ui.cue import LargeText, cue_for
from avir_collect.ui.theme import AMBER, BLUE, GREEN, MUTED, RED, Panel, Text, row_of
from avir_prep.quality.findings import titles_of

DOT = "  \N{MIDDLE DOT}  "
_MOST_NAMED = 4
_TINTS = {State.LIGHTING: "#3a3018", State.INTERRUPTED: "#4a1c1f"}


class Stage(Panel):
    """A prompt is large and centred. An instruction is small and to the left, so that nobody reads it out."""

    def __init__(self, session: Session, hands_free: HandsFree) -> None:
        super().__init__()
        self._session, self._hands_free = session, hands_free
        self.heading, self._place = Text(role="title"), Text(role="caption")
        self.prompt, self.instruction = LargeText(0.6), Text(wrap=True)
        self.instruction.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.column.addLayout(row_of(self.heading, None, self._place))
        for widget in self.prompt, self.instruction:
            widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            widget.setMinimumHeight(62)
            self.column.addWidget(widget, 1)

    def refresh(self, obstacle: str) -> None:
        """Bring it up to date with the session. `obstacle` is why no take could start now."""
        session, progress = self._session, self._session.progress
        cue, (lighting, prompt) = cue_for(session, self._hands_free, groups_a_line=4), session.slot
        self.heading.say(*self._headline(obstacle))
        self.prompt.say(cue.text, cue.text_colour if session.recording else "white")
        self.instruction.say("" if self._hands_free.is_waiting else "\n".join(self._instructions()))
        self.prompt.setVisible(bool(cue.text))
        self.instruction.setVisible(not cue.text)
        self._place.say(
            DOT.join([lighting.title, prompt.id, f"{progress.saved} of {len(progress.slots)} saved"])
        )
        tint = None if self._hands_free.is_waiting else _TINTS.get(session.state)
        style = f'QFrame[role="panel"] {{ background: {tint} }}' if tint else ""
        if style != self.styleSheet():
            self.setStyleSheet(style)

    def _headline(self, obstacle: str) -> tuple[str, str]:
        session = self._session
        if session.recording:
            return f"\N{BLACK CIRCLE} Recording  {session.recording.elapsed_s:.0f} s", RED
        if session.state is State.INTERRUPTED:
            return f"Take {session.slot.prompt.id} was interrupted", RED
        if self._hands_free.is_waiting:
            return "Checking", MUTED
        if session.state is State.LIGHTING:
            return f"Set the lighting: {session.slot.lighting.title}", AMBER
        if session.state is State.DONE:
            skipped = session.progress.marks.count(Mark.SKIPPED)
            return f"Finished, with {skipped} skipped" if skipped else "Finished", BLUE
        if obstacle:
            return "Not ready", AMBER
        return "Once more" if self._hands_free.is_repeating else "Ready", GREEN

    def _instructions(self) -> list[str]:
        session = self._session
        if session.state is State.INTERRUPTED and session.interruption:
            reason = session.interruption.reason
            return [
                f"{reason[:1].upper()}{reason[1:]}.",
                "What there was is kept. Press R to record it again.",
            ]
        if session.state is State.LIGHTING:
            lamps = f"{session.slot.lighting.instructions} Then press Space.".strip()
            return [*self._what_is_left("the lighting changes"), lamps]
        if session.state is State.DONE:
            return self._what_is_left("the speaker leaves") or ["No take needs a redo."]
        return []

    def _what_is_left(self, deadline: str) -> list[str]:
        session, progress = self._session, self._session.progress
        if not (numbers := session.to_redo()):
            return ["Wait for the last verdict."] if session.being_checked() else []
        listed = ", ".join(
            f"{progress.slots[n].prompt.id} ({titles_of(progress.findings.get(n, [])[:1]) or 'lost frames'})"
            for n in numbers[:_MOST_NAMED]
        )
        more = f" and {len(numbers) - _MOST_NAMED} more" if len(numbers) > _MOST_NAMED else ""
        return [f"Before {deadline}, press F to redo {listed}{more}."]
