"""One module for each annotation format.

A reader has `read(dataset, where, parsed)`, which adds one parsed file to a dataset, and may have
`finish(dataset)` for what needs all files.
A writer has `OWNS`, the names that it creates in the output folder; `render(head, labelled, options)` for one photo;
and `assemble(head, entries)`, which gives the shared files as streams of text.
"""
