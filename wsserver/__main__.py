from wsserver.cli import main

main()
