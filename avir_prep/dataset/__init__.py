"""The dataset on disk, as docs/dataset.md describes it. h5py is used here and nowhere else."""
