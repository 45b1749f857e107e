from vmlint.cli.main import main

main()
