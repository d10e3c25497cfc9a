"""Write a dataset in the layout that another tool expects, one module a format. They read only datasets."""

from typing import Literal, get_args

FormatName = Literal[
    "clips", "hdf5", "kaldi", "auto-avsr", "av-hubert", "lipnet", "lhotse", "pix2pix", "mosaic"
]
FORMATS: tuple[FormatName, ...] = get_args(FormatName)
"""The names stand apart from the classes in formats.py, so that `--help` imports none of those."""
