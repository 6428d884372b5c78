from tulkki.cli import main

main()
