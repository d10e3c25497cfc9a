"""The calibrate job, which fits the mapping between the colour and IR cameras."""
