"""The word models on AVLetters, and on MIRACL-VC1 with seen and with unseen speakers."""

from common import run_prep, session, timed_prep

RUNS = {
    "avletters": ("avletters", [], ["word-cnn", "vgg-m", "hmm-dnn", "ctc", "hmm-gmm"]),
    "unseen": ("miracl-words", [], ["word-cnn", "vgg-m"]),
    "seen": ("miracl-words", ["--split-by", "clip"], ["word-cnn", "vgg-m"]),
}

if __name__ == "__main__":
    with session(__doc__) as (data, scratch):
        for name, (source, options, models) in RUNS.items():
            dataset = scratch / name
            timed_prep("build-splits", data / source, "--out", dataset, "--crop", "none", *options)
            for kind in models:
                model = scratch / f"{name}-{kind}"
                seconds = timed_prep("baseline", "train", dataset, "--model", kind, "--out", model)
                print(f"{name}, {kind}, trained in {seconds / 60:.1f} min:", flush=True)
                run_prep("baseline", "evaluate", model, dataset, "--out", scratch / "hypotheses.csv")
