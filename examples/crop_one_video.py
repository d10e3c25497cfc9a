"""Crop the mouth from one video, as a build would, and save the frames for a model of your own.

python examples/crop_one_video.py VIDEO MOUTH.npy
"""

import sys

import numpy as np

import avir_prep

video, out = sys.argv[1:]
clip = avir_prep.crop_video(video, crop="auto-avsr")
np.save(out, clip.rgb)
print(f"Saved {clip.rgb.shape} at {clip.fps:g} fps. The verdict is {clip.verdict}.")
for finding in clip.findings:
    print(f"  At {finding.start_s:.2f} s, {finding.fact}.")
