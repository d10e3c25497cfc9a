"""Map the name of each export format to its exporter."""

from avir_prep.exporters import FormatName
from avir_prep.exporters.auto_avsr import AutoAvsr
from avir_prep.exporters.av_hubert import AvHubert
from avir_prep.exporters.base import Exporter
from avir_prep.exporters.kaldi import Kaldi
from avir_prep.exporters.lhotse import Lhotse
from avir_prep.exporters.lipnet import LipNet
from avir_prep.exporters.pictures import Mosaic, Pix2Pix
from avir_prep.exporters.plain import Clips, Hdf5

EXPORTERS: dict[FormatName, type[Exporter]] = {
    "clips": Clips,
    "hdf5": Hdf5,
    "kaldi": Kaldi,
    "auto-avsr": AutoAvsr,
    "av-hubert": AvHubert,
    "lipnet": LipNet,
    "lhotse": Lhotse,
    "pix2pix": Pix2Pix,
    "mosaic": Mosaic,
}
