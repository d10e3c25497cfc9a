"""Name the crop presets, and give their widths and heights in pixels. Their geometry is in placement.py."""

CROP_SIZES = {
    "thesis": (176, 144),
    "auto-avsr": (96, 96),
    "av-hubert": (96, 96),
    "lipnet": (100, 50),
    "lipnet-grid": (100, 50),
}
