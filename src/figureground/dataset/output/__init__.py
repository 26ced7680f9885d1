"""Writing a dataset's files. They are derived from the store, and can always be written again."""
