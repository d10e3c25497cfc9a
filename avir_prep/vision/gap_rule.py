"""Say how much of a take may lack the face."""

from collections.abc import Sequence
from typing import NamedTuple

Span = tuple[int, int]
"""The first frame of a gap, and the frame after its last."""


class GapRule(NamedTuple):
    """How much of a take may lack the face. The build and the checks both go by this."""

    longest_s: float
    most_missing: float
    """The share of all its frames."""

    def gap_fault(self, gap: Span, fps: float) -> str:
        """Say why that one gap rules a take out, if it does."""
        start, stop = gap
        if stop - start <= self.longest_s * fps + 1e-6:
            return ""
        if start == 0:
            return f"no face with a visible mouth for more than {self.longest_s:g} s from the start"
        return f"the speaker's face is lost for more than {self.longest_s:g} s, from {start / fps:.2f} s"

    def share_fault(self, missing: int, frame_count: int) -> str:
        """Say why that many frames without the face rule a take out, if they do."""
        if missing == frame_count:
            return "no face with a visible mouth in any frame"
        if missing > self.most_missing * frame_count:
            return f"the face is missing from {missing} of its {frame_count} frames"
        return ""

    def fault(self, gaps: Sequence[Span], frame_count: int, fps: float) -> str:
        """Say why a take with those gaps is ruled out, if it is."""
        for gap in gaps:
            if fault := self.gap_fault(gap, fps):
                return fault
        return self.share_fault(sum(stop - start for start, stop in gaps), frame_count)


ACCEPTED = GapRule(5, 1)
"""The rule for a take that a reviewer accepts. A gap's frames wait in memory until the face returns."""
