"""`python -m limber.addon.capture` is the `limber` command."""

import sys

from .cli import main

sys.exit(main())
