from gridseer.cli import main

# Worker and web processes are spawned, and import this module again.
if __name__ == "__main__":
    main()
