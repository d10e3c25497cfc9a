"""The default lip reader: convolutions and GRUs, trained with CTC."""
