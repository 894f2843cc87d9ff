"""`python -m pcv` is `pcv`."""

from pcv.cli.main import main

main()
