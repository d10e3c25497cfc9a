"""Build a dataset from videos/SPEAKER/NAME.mp4, and see what became of each video.

python examples/build_dataset.py VIDEOS DATASET
"""

import sys

import avir_prep

source, out = sys.argv[1:]
dataset = avir_prep.build_splits(source, out, crop="auto-avsr", grey=True)
print(dataset.summary)

table = dataset.table()
print(table.groupby(["split", "verdict"])["seconds"].agg(["count", "sum"]))
