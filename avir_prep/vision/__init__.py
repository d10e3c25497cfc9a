"""From timed frames to mouth crops: tracking a take, pairing colour with IR, and placing the crop."""
