"""VGG-M, which classifies a word from a mosaic of its frames."""
