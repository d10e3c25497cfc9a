"""Show a take's verdict, with what to do about it."""

from avir_collect.ui.theme import AMBER, GREEN, MUTED, RED, Panel, Text
from avir_prep.quality.findings import Finding, verdict_of

COLOURS = {"pass": GREEN, "warn": AMBER, "fail": RED}


class VerdictPanel(Panel):
    """This panel spells out the first `most_listed` findings, and gives only the codes of the rest."""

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
        lines = [finding.sentence(self._is_recorded) for finding in findings[: self._most_listed]]
        if others := findings[self._most_listed :]:
            lines.append(f"Also: {', '.join(finding.code for finding in others)}.")
        if lines:
            lines.append(advice)
        self.details.say("\n".join(lines).strip())
