nav:
  - casework.md
  - workbench.md
  - phonetics.md
  - engineering.md
  - python.md
  - "*"
