"""Run avir-collect as `python -m avir_collect`."""

from avir_collect.cli import main

if __name__ == "__main__":
    main(prog_name="avir-collect")
