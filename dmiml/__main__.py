from dmiml.cli import main

main()
