"""The default reader of sentences is made of convolutions and GRUs, and is trained with CTC."""
