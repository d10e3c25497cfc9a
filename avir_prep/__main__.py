"""Run avir-prep as `python -m avir_prep`."""

from avir_prep.cli import main

if __name__ == "__main__":
    main(prog_name="avir-prep")
