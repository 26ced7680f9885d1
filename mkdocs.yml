site_name: figureground
site_dir: dist/manual
strict: true
theme:
  name: readthedocs
  highlightjs: false
validation:
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            heading_level: 3
            show_root_heading: true
            show_source: false
