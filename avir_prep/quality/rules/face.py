"""The rules about the face: whether it is alone, whether its mouth shows, and how it is posed and framed."""

from collections.abc import Iterator
from functools import partial

from avir_prep.quality.findings import Finding, found
from avir_prep.quality.measurements import FaceMeasurements, Measurements
from avir_prep.quality.signals import beyond
from avir_prep.quality.thresholds import Thresholds

_MOST_GAPS_LISTED = 3
_BRIEF_GAP_S = 0.1  # Filling it moves no crop, and its frames are flagged.
_GAP_FACTS = {
    "grey_frames": "the picture is blank or corrupt",
    "covered_mouth": "the mouth is hidden",
    "no_face": "no face with a visible mouth is seen",
}


def missing_mouth(take: Measurements, limits: Thresholds) -> Iterator[Finding]:
    """Report the longest gaps in the face. They fail the take if they break the gap rule."""
    rule = limits.gap_rule
    too_many = rule.share_fault(sum(gap.stop - gap.start for gap in take.gaps), len(take.times_s))
    for gap in sorted(take.gaps, key=lambda gap: gap.start - gap.stop)[:_MOST_GAPS_LISTED]:
        fails = bool(too_many or rule.gap_fault((gap.start, gap.stop), take.fps))
        seconds = gap.end_s - gap.start_s
        if fails or gap.code != "no_face" or seconds > _BRIEF_GAP_S:
            fact = f"{_GAP_FACTS[gap.code]} for {seconds:.2f} s"
            yield found(gap.code, (gap.start_s, gap.end_s), seconds, fact, fails)


def one_person(take: Measurements) -> Iterator[Finding]:
    """Find a cut and a second face. A cut fails the take, as does any doubt about who speaks."""
    if take.cuts_s:
        yield cut_finding(take.cuts_s, take.fps)
    if take.speaker_doubt:
        yield found("second_face", (0, 0), take.face_counts.max(), take.speaker_doubt, fails=True)
    else:
        yield from beyond("second_face", take.times_s, take.face_counts, 1, "there are {} faces")


def cut_finding(cuts_s: list[float], fps: float) -> Finding:
    """Make the finding of a take that has cuts at those times."""
    more = f", and {len(cuts_s) - 1} more after it" if cuts_s[1:] else ""
    fact = f"there is a cut to another shot at {cuts_s[0]:.2f} s{more}"
    return found("face_changes", (cuts_s[0], cuts_s[0] + 1 / fps), len(cuts_s), fact, True)


def partly_covered(face: FaceMeasurements, limits: Thresholds) -> Iterator[Finding]:
    """Find something that crosses the mouth without hiding it from the tracker."""
    fact = "something crosses the mouth, changing its surroundings by {:.0%}"
    return beyond("covered_mouth", face.sample_times_s, face.mouth_changes, limits.most_mouth_change, fact)


def pose(face: FaceMeasurements, fps: float, limits: Thresholds) -> Iterator[Finding]:
    """Find a head that is turned, tilted, moving, small or off centre."""
    times_s, lasting = face.times_s, partial(beyond, fewest=max(round(0.25 * fps), 2))
    fact = "the head is turned by about {:.0f} degrees"
    yield from lasting("head_turned", times_s, face.turn_degrees, limits.most_turn_degrees, fact)
    fact = "the head is tilted by {:.0f} degrees"
    yield from lasting("head_turned", times_s, face.tilt_degrees, limits.most_tilt_degrees, fact)
    fact = "the head moves by {:.2f} eye distances within a second"
    yield from beyond("head_moving", times_s, face.motion, limits.most_head_motion, fact)
    fact = "the eye corners are only {:.0f} pixels apart"
    yield from lasting(
        "face_small", times_s, face.eye_distances_px, limits.least_eye_distance_px, fact, below=True
    )
    fact = "the face is off centre by {:.0%} of the picture"
    yield from lasting("off_centre", times_s, face.off_centre, limits.most_off_centre, fact)
