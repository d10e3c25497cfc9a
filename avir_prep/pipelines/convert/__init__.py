"""The convert job, which turns XEF files and recorded takes into MP4 and WAV."""
