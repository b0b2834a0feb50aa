from voxweigh.cli import run

run()
