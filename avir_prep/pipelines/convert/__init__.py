"""Convert XEF files and recorded takes into MP4 and WAV."""
