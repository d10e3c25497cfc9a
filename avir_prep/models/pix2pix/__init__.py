"""pix2pix, which turns IR into the grey pictures that a colour model expects."""
