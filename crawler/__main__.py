"""`python -m sitevec.crawler`, by which sitevec starts itself in the same environment."""

from sitevec.crawler.cli import main

main()
