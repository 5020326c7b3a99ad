from anylane.cli import main

main()
