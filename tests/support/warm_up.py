"""What the server of warm.py loads. It must start no thread, or the commands could not fork their workers."""

import gc
from importlib import import_module
from importlib.util import find_spec

from avir_prep.speech.recogniser import is_installed, recogniser_for
from avir_protocols.languages import guess_languages

for name in "build_splits.run", "check.run", "convert.run", "export.run", "merge.run", "withdraw.run":
    import_module(f"avir_prep.pipelines.{name}")
for name in "avir_prep.cli", "avir_landmarks.mesh", "helpers", "pandas":
    import_module(name)
if find_spec("torch"):
    for name in "avir_prep.pipelines.baseline.compare", "torch._dynamo":
        import_module(name)
if is_installed():
    recogniser_for(())
guess_languages(["some words"])
gc.freeze()
