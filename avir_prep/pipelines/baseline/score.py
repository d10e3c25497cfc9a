"""Score a lip reader on a dataset, by its word errors or as a check of liveness."""

from dataclasses import dataclass
from pathlib import Path

from avir_prep.dataset.reader import open_dataset
from avir_prep.errors import AvirError
from avir_prep.models.evaluation import Evaluation, Transcription
from avir_prep.models.plots import draw_liveness
from avir_prep.models.results import summary, write_confusions, write_hypotheses
from avir_prep.models.spoofing import Rates, error_rates, operating_points, trials_of
from avir_prep.runtime.progress import OnProgress, Stage, log
from avir_prep.runtime.tables import write_table

_MOST_FALSE_ACCEPTANCE = 0.01


@dataclass(frozen=True)
class Scoring:
    """This names a model and the clips that it is to read, with the options of `baseline evaluate`."""

    model: Path
    dataset: Path
    label: str
    stream: str | None
    prompt_set: str | None
    n_best: int
    lm_weight: float | None
    translate: Path | None

    def evaluate(self, out: Path, on_progress: OnProgress) -> str:
        """Write the hypotheses to the table `out`, and give the word error rates."""
        if (
            out.exists()
            and out.stat().st_size
            and not out.read_bytes().startswith(b"id,reference,hypothesis")
        ):
            raise AvirError(
                f"{out} is not an earlier list of hypotheses, so it was left alone. Choose another --out."
            )
        transcriptions, evaluation = self._read(on_progress)
        lists = write_hypotheses(out, transcriptions)
        lines = [*summary(transcriptions), f"\nThe hypotheses are in {out}, and the N-best lists in {lists}"]
        if evaluation.is_word_by_word:
            lines.append(
                f"The confusion matrix is in {write_confusions(out, transcriptions)}, and drawn beside it."
            )
        return "\n".join(lines)

    def liveness(self, out: Path, seed: int, on_progress: OnProgress) -> str:
        """Write the false acceptances and rejections in the folder `out`, and give the best settings."""
        transcriptions, evaluation = self._read(on_progress)
        rates = list(error_rates(trials_of(transcriptions, open_dataset(self.dataset)), seed))
        write_table(out / "liveness.csv", Rates._fields, rates)
        draw_liveness(out / "liveness.png", rates, evaluation.simulated)
        closing = f"\nEvery distance is in {out / 'liveness.csv'}, and plotted beside it."
        return "\n".join([*operating_points(rates, _MOST_FALSE_ACCEPTANCE), closing])

    def _read(self, on_progress: OnProgress) -> tuple[list[Transcription], Evaluation]:
        dataset = open_dataset(self.dataset)
        evaluation = Evaluation(
            self.model, dataset, self.label, self.stream, self.prompt_set, log.info, self.translate
        )
        if evaluation.simulated:
            log.info("These results are simulated.")
        transcriptions = evaluation.read(self.n_best, self.lm_weight, Stage("Reading lips", on_progress))
        return transcriptions, evaluation
