# Each folder orders its own pages, and a new page joins the end of its folder by itself.
nav:
  - index.md
  - Tutorials: tutorials
  - How to: how-to
  - Methods: methods
  - Figures: [figures.md]
  - Reference: reference
  - glossary.md
