from covbot.cli import run

run()
