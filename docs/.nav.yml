# Each folder lists its own pages, so a new page needs no entry here.
nav:
  - index.md
  - Tutorials: tutorials
  - How to: how-to
  - Methods: methods
  - figures.md
  - Reference: reference
  - glossary.md
