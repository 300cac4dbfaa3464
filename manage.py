#!/usr/bin/env python
from gridseer.cli import main

if __name__ == "__main__":
    main()
