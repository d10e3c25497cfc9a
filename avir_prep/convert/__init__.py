"""convert: XEF files and recorded takes, as MP4 and WAV."""
