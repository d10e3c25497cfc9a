"""The default lip reader is made of convolutions and GRUs, and is trained with CTC."""
