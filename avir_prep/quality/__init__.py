"""The one set of checks, which the recorder, `check` and the build share."""
