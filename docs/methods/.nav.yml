nav:
  - index.md
  - likelihood-ratios.md
  - calibration.md
  - validation.md
  - combining.md
  - screening.md
  - neural-and-gmm.md
  - "*"
