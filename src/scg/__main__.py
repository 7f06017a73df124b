from scg.cli import main

main()
