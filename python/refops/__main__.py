from refops.commands import main

main()
