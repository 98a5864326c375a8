from cogradio.cli.main import main

main()
