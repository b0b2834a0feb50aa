"""The CAM++ speaker encoder (Wang et al. 2023, arXiv:2303.00332), run without PyTorch."""
