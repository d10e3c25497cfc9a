"""Write a dataset in the layout that another tool expects. Exporters read only datasets."""

FORMATS = {
    "clips": "plain:Clips",
    "hdf5": "plain:Hdf5",
    "kaldi": "kaldi:Kaldi",
    "auto-avsr": "auto_avsr:AutoAvsr",
    "av-hubert": "av_hubert:AvHubert",
    "lipnet": "lipnet:LipNet",
    "lhotse": "lhotse:Lhotse",
    "pix2pix": "pictures:Pix2Pix",
    "mosaic": "pictures:Mosaic",
}
"""Each one's module and class, which are imported only when it is used."""
