nav:
  - commands.md
  - python.md
  - json.md
  - formats.md
  - files-and-exit-status.md
  - models.md
  - "*"
