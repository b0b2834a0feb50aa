import sys

from voxweigh.cli import main

sys.exit(main())
