from reidtools.cli import main

main()
