"""The checks, which the recorder, `check` and the build share: measuring, the rules, and the report."""
