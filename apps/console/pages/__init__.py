"""One module for each part of the console. Importing one registers its routes."""
