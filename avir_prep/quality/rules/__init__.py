"""The rules, which compare a take's measurements with the thresholds and yield findings."""
