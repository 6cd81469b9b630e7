from posebench_cli.cli.main import main

main()
