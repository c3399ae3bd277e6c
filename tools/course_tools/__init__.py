"""What turns the notebooks into a package, a README and a site."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COURSE = ROOT / "nbs" / "course"
