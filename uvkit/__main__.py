import sys

from uvkit.cli import main

sys.exit(main())
