"""One experiment a file. Each `measure` is the code that its page shows."""
