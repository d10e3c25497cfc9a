"""A clip whose sound is another sentence is kept out of the dataset, and no other clip is."""

import shutil
import subprocess
import sys

import numpy as np

from avir_prep.quality.rules.words import hear
from avir_prep.quality.thresholds import load_thresholds
from helpers import build, clips_of, needs_aligner, rows_of, sound

RIGHT, WRONG = "set blue in a one again", "lay green with p seven please"


@needs_aligner
def test_it_is_rejected_until_a_reviewer_accepts_or_corrects_it(data, tmp_path):
    source, out = tmp_path / "in", tmp_path / "out"
    (source / "p").mkdir(parents=True)
    texts = {"right": RIGHT, "foreign": "hyvää päivää kaikille", "wrong": WRONG, "other": WRONG}
    for name, text in texts.items():
        shutil.copy(data / "grid/s3/sbia1a.mpg", source / f"p/{name}.mpg")
        (source / f"p/{name}.txt").write_text(text, "utf-8")
    build(source, out)
    assert set(clips_of(out)) == {"p/right", "p/foreign"}
    assert "its sound is another sentence" in rows_of(out)["p/wrong.mpg"]["reason"]

    (tmp_path / "review.csv").write_text(f"source,decision,text\np/wrong,,{RIGHT}\np/other,accept,\n")
    build(source, out, "--decisions", tmp_path / "review.csv")
    clips = clips_of(out)
    assert (clips["p/wrong"].text, len(clips["p/wrong"].words), clips["p/other"].text) == (RIGHT, 6, WRONG)


@needs_aligner
def test_noise_never_costs_a_rightly_labelled_clip(data):
    clear, random = sound(data / "grid/s3/sbia1a.mpg"), np.random.default_rng(0)
    for snr_db in 20, 10, 0, -5:
        noise = random.normal(0, clear.std() / 10 ** (snr_db / 20), len(clear))
        noisy = np.clip(clear + noise, -32768, 32767).astype(np.int16)
        assert not any(finding.fails for finding in hear(noisy, RIGHT, (), load_thresholds()).findings)


def test_without_pocketsphinx_the_rest_works_and_one_line_says_how_to_get_it(small_corpus, tmp_path):
    source = shutil.copytree(
        small_corpus / "p0", tmp_path / "in/p0", ignore=shutil.ignore_patterns("*.align")
    )
    (source / "c0.txt").write_text("one")
    code = "import sys; sys.modules['pocketsphinx'] = None; import avir_prep.cli as cli; cli.main()"
    for command in "build-splits", "check":
        arguments = [sys.executable, "-c", code, command, source.parent, "--out", tmp_path / command]
        output = subprocess.run(arguments, capture_output=True, text=True, check=True).stdout
        assert output.count("pip install pocketsphinx") == 1
    assert clips_of(tmp_path / "build-splits")["p0/c0"].text == "one"
