"""Tasks for worker processes, which must be able to import them."""

import os
import time


def die_on_three(number):
    if number == 3:
        os._exit(1)
    time.sleep(0.05)
    return number
