"""Makes the packages of tests/clients.txt importable. Import it before them."""

import sys

from kit import ROOT

sys.path += map(str, ROOT.glob(".toolchain/clients/lib/python*/site-packages"))
