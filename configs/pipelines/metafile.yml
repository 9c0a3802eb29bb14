Collections:
  - Name: Reconstruction
    README: docs/usage.md
Models:
  - Name: default
    In Collection: Reconstruction
    Config: configs/pipelines/default.py
