"""Print the back end that a batch would use, or exit 1 with the way to get one."""

import sys

from runner.sandbox.backends import choose_backend
from store.records import UserError

if __name__ == "__main__":
    try:
        print(choose_backend().name)
    except UserError as error:
        sys.exit(str(error))
