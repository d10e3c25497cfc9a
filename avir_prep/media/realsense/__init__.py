"""What the recorder and the reader of .bag and .db3 files share of the RealSense SDK."""
