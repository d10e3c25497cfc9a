"""Left-to-right word models with Gaussian mixtures, and the search that HMM-DNN shares."""
