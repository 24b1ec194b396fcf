"""One module a file format. Each turns bytes into a table, and most turn a table into bytes."""
