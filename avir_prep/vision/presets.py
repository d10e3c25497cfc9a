"""Name the crop presets, and give their widths and heights in pixels. Their geometry is in placement.py."""

NO_CROP = "none"
"""This stands for videos that are mouths already, and keep their own size."""
CROP_SIZES = {
    "thesis": (176, 144),
    "auto-avsr": (96, 96),
    "av-hubert": (96, 96),
    "lipnet": (100, 50),
    "lipnet-grid": (100, 50),
}
CROPS = (*CROP_SIZES, NO_CROP)
