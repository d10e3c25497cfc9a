"""The merge job, which joins corpora that were recorded on several PCs."""
