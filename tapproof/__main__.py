from tapproof.cli import main

main()
