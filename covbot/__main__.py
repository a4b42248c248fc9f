from covbot.cli.main import run

run()
