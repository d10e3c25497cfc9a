"""A take's verdict, with what to do about it."""

from avir_collect.ui.theme import AMBER, GREEN, MUTED, RED, Panel, Text
from avir_prep.quality.findings import Finding, verdict_of

COLOURS = {"pass": GREEN, "warn": AMBER, "fail": RED}


class VerdictPanel(Panel):
    def __init__(self, most_listed: int) -> None:
        self.subject, self.heading, self.details = (
            Text(role="caption", wrap=True),
            Text(role="title"),
            Text(wrap=True),
        )
        super().__init__(self.subject, self.heading, self.details)
        self.column.addStretch()
        self._most_listed = most_listed

    def tell(
        self, subject: str, findings: list[Finding] | None, otherwise: str = "", advice: str = ""
    ) -> None:
        """`otherwise` is the heading while there are no findings to show, and `advice` follows any."""
        self.subject.say(subject)
        if findings is None:
            self.heading.say(otherwise, MUTED)
            self.details.say("")
            return
        verdict = verdict_of(findings)
        self.heading.say(verdict.capitalize(), COLOURS[verdict])
        lines = [finding.sentence for finding in findings[: self._most_listed]]
        if others := findings[self._most_listed :]:
            lines.append(f"Also: {', '.join(finding.code for finding in others)}.")
        self.details.say("\n".join([*lines, advice] if lines else []).strip())
