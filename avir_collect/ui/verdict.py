"""Show a take's verdict, with what to do about it."""

from avir_collect.ui.theme import AMBER, GREEN, MUTED, RED, Panel, Text
from avir_prep.quality.findings import Finding, titles_of, verdict_of

COLOURS = {"pass": GREEN, "warn": AMBER, "fail": RED}


class VerdictPanel(Panel):
    """This panel spells out the first `most_listed` findings, and only names the rest."""

    def __init__(self, most_listed: int, is_recorded: bool = True) -> None:
        self.subject = Text(role="caption", wrap=True)
        self.heading = Text(role="title")
        self.details = Text(wrap=True)
        super().__init__(self.subject, self.heading, self.details)
        self.column.addStretch()
        self._most_listed, self._is_recorded = most_listed, is_recorded

    def tell(
        self, subject: str, findings: list[Finding] | None, otherwise: str = "", advice: str = ""
    ) -> None:
        """Show the verdict on `subject`.

        If `findings` is None, the heading is `otherwise`. `advice` is shown only if something was found.
        """
        self.subject.say(subject)
        if findings is None:
            self.heading.say(otherwise, MUTED)
            self.details.say("")
            return
        verdict = verdict_of(findings)
        self.heading.say(verdict.capitalize(), COLOURS[verdict])
        kinds: dict[str, Finding] = {}
        for finding in findings:  # The waveform and the grid's tooltip show each time that it happens.
            kinds.setdefault(finding.code if finding.advice(self._is_recorded) else finding.fact, finding)
        distinct = list(kinds.values())
        lines = [finding.sentence(self._is_recorded) for finding in distinct[: self._most_listed]]
        if others := distinct[self._most_listed :]:
            lines.append(f"Also: {titles_of(others)}.")
        if lines:
            lines.append(advice)
        self.details.say("\n".join(lines).strip())
