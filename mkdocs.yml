site_name: voxweigh
site_description: Forensic voice comparison with calibrated, validated likelihood ratios
site_dir: build/site
use_directory_urls: false  # so that the site also opens from a folder, with no server
exclude_docs: "*.py"
hooks: [docs/generate_reference.py, docs/render_equations.py]
extra_css: [style.css]

theme:
  name: readthedocs
  highlightjs: false  # it would be fetched from another site
  navigation_depth: 2

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.arithmatex: {generic: true}
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 2}

plugins:
  - search
  - awesome-nav
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_options: {warnings: false}  # one entry may describe two arguments
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_signature_annotations: true
            show_if_no_docstring: true
            separate_signature: true
            members_order: source
            filters: ["!^_"]
