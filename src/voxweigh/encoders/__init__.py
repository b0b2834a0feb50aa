"""Pretrained networks, their catalogue and their downloads. None needs PyTorch."""
