"""The withdraw job, which removes a speaker from a corpus and from all that was made of it."""
